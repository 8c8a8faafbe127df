-- Format 2. docs/jobs.md describes these tables to users.
-- Times are milliseconds since 1970. No table that a page writes to has a
-- secondary index: the seen set and the queues are rebuilt in memory on resume.

CREATE TABLE job (
  id     TEXT NOT NULL,
  spider TEXT,          -- null until the first run begins
  args   TEXT,          -- JSON, without secrets
  key    TEXT           -- JSON: the fields that identify an item
);

CREATE TABLE runs (
  run           INTEGER PRIMARY KEY,
  status        TEXT NOT NULL,              -- running, stopped, crawled, finished
  reason        TEXT NOT NULL DEFAULT '',
  error         TEXT NOT NULL DEFAULT '',   -- why it is a spider error
  started       INTEGER NOT NULL,
  updated       INTEGER NOT NULL,
  first_request INTEGER NOT NULL,           -- ids only grow, so a run is a range of them
  first_item    INTEGER NOT NULL,
  item_limit    INTEGER,                    -- the last item that feeds may read
  pending       INTEGER NOT NULL DEFAULT 0,
  trimmed_item  INTEGER,                    -- items up to this one were dropped for room
  trimmed       INTEGER NOT NULL DEFAULT 0, -- whether any request was
  dropped       INTEGER NOT NULL DEFAULT 0, -- whether all of both were
  feeds         TEXT NOT NULL DEFAULT '[]', -- JSON: every feed that the run has had
  counts        TEXT NOT NULL DEFAULT '{}', -- JSON: the stats that are exact
  stats         TEXT NOT NULL DEFAULT '{}'  -- JSON
);

CREATE TABLE requests (
  id          INTEGER PRIMARY KEY,
  run         INTEGER NOT NULL,
  parent      INTEGER,
  url         TEXT NOT NULL,
  callback    TEXT NOT NULL,
  errback     TEXT,
  depth       INTEGER NOT NULL,
  priority    INTEGER NOT NULL,
  slot        TEXT NOT NULL,
  referer     TEXT,
  fingerprint BLOB,  -- null if it skips the seen set
  detail      TEXT   -- JSON: the rest, if there is any
);

CREATE TABLE attempts (
  id         INTEGER PRIMARY KEY,
  request    INTEGER NOT NULL,
  at         INTEGER NOT NULL,
  kind       TEXT NOT NULL,     -- retry, redirect, reopened
  url        TEXT NOT NULL,
  status     INTEGER,
  reason     TEXT NOT NULL,
  -- How the request goes on:
  retries    INTEGER NOT NULL,
  redirects  TEXT,              -- JSON
  slot       TEXT NOT NULL,
  priority   INTEGER NOT NULL,
  not_before INTEGER
);

-- A request without a row here is pending.
CREATE TABLE fates (
  request           INTEGER PRIMARY KEY,
  at                INTEGER NOT NULL,
  fate              TEXT NOT NULL,
  status            INTEGER,
  reason            TEXT,
  failed            INTEGER NOT NULL,
  final_url         TEXT,
  final_fingerprint BLOB,
  items             INTEGER NOT NULL,  -- how many it gave, from first_item on
  first_item        INTEGER,
  drops             TEXT               -- JSON: why others were dropped
);

CREATE TABLE items (
  id       INTEGER PRIMARY KEY,
  run      INTEGER NOT NULL,
  request  INTEGER NOT NULL,
  type     TEXT NOT NULL,
  key      TEXT,  -- JSON
  identity BLOB,  -- the key's hash
  json     TEXT NOT NULL,
  partial  INTEGER NOT NULL DEFAULT 0  -- whether it stands in for a page that failed
);

-- What is left of the last run's trimmed requests and items, so that none is repeated.
CREATE TABLE seen (is_key INTEGER NOT NULL, fingerprint BLOB NOT NULL);

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE cookies (
  session TEXT NOT NULL,
  domain  TEXT NOT NULL,
  json    TEXT NOT NULL,
  PRIMARY KEY (session, domain)
);

CREATE TABLE feeds (name TEXT PRIMARY KEY, cursor BLOB NOT NULL);
