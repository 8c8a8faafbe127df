-- Each row's record is its JSON. Other columns are there to be searched.
CREATE TABLE runs (
	seq      INTEGER PRIMARY KEY AUTOINCREMENT,
	id       TEXT NOT NULL UNIQUE COLLATE NOCASE, -- it names a folder
	project  TEXT NOT NULL,
	spider   TEXT NOT NULL,
	schedule TEXT NOT NULL,
	content  TEXT NOT NULL,
	job      TEXT NOT NULL,
	status   TEXT NOT NULL,
	priority REAL NOT NULL,
	started  INTEGER NOT NULL, -- whether it has had a process
	ended    INTEGER,          -- Unix milliseconds
	owing    INTEGER NOT NULL, -- whether a webhook or command is still to be called
	revision INTEGER NOT NULL,
	record   TEXT NOT NULL
);
CREATE INDEX runs_by_status ON runs (status, seq);
CREATE INDEX runs_by_spider ON runs (project, spider, seq);
CREATE INDEX runs_by_schedule ON runs (schedule, seq);
CREATE INDEX runs_by_end ON runs (ended);
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX runs_by_revision ON runs (revision);
CREATE INDEX runs_owing ON runs (seq) WHERE owing;

CREATE TABLE details (
	run    INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	record TEXT NOT NULL
);

CREATE TABLE versions (
	seq     INTEGER PRIMARY KEY AUTOINCREMENT,
	content TEXT NOT NULL UNIQUE,
	project TEXT NOT NULL,
	name    TEXT NOT NULL,
	deleted INTEGER NOT NULL DEFAULT 0, -- but kept, for a run that has not ended
	record  TEXT NOT NULL
);
CREATE INDEX versions_by_project ON versions (project, seq);

CREATE TABLE schedules (
	id     TEXT PRIMARY KEY,
	record TEXT NOT NULL
);
