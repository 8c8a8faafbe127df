// @ts-check
// This replaces WebSocket and EventSource in every frame, since the browser cannot hand
// their traffic over as it does other requests. The connections are made in sockets.go.
// The page can reach all of this, so nothing here is a guard.
(() => {
  /** @typedef {{id: number, op: string, text: string, bytes: string | null, code: number}} Message */
  const [NativeSocket, NativeSource] = [WebSocket, EventSource];
  const scope = /** @type {Record<string | symbol, unknown>} */ (/** @type {unknown} */ (globalThis));
  /** @type {Map<number, (message: Message) => void>} */
  const receivers = new Map();
  let lastID = 0;
  /** @type {Promise<unknown>} */
  let outbox = Promise.resolve();

  /**
   * Sends messages in order. The binding appears once skitter has seen a native connection fail.
   * @param {object | Promise<object>} message
   */
  function post(message) {
    outbox = outbox.then(async () => {
      const text = JSON.stringify(await message);
      while (!scope.__skitterSocket) await new Promise((done) => setTimeout(done, 10));
      /** @type {(text: string) => void} */ (scope.__skitterSocket)(text);
    });
  }

  /**
   * @param {object} request
   * @param {(message: Message) => void} receive
   */
  function connect(request, receive) {
    scope[Symbol.for("skitter")] = (/** @type {Message} */ message) => {
      receivers.get(message.id)?.(message);
      if (message.op === "close") receivers.delete(message.id);
    };
    receivers.set(++lastID, receive);
    post({ id: lastID, ...request });
    return lastID;
  }

  const decode = (/** @type {string} */ text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  const encode = (/** @type {ArrayBuffer} */ buffer) => btoa(Array.from(new Uint8Array(buffer), (b) => String.fromCharCode(b)).join(""));

  /**
   * Gives a class its constants, and properties such as onmessage.
   * @param {Function} type
   * @param {string[]} states
   * @param {string[]} events
   */
  function complete(type, states, events) {
    states.forEach((name, value) => [type, type.prototype].forEach((on) => Object.defineProperty(on, name, { value })));
    for (const name of events) {
      /** @type {WeakMap<EventTarget, EventListener | null>} */
      const handlers = new WeakMap();
      Object.defineProperty(type.prototype, "on" + name, {
        configurable: true,
        get() {
          return handlers.get(this) ?? null;
        },
        set(handler) {
          if (!handlers.has(this)) this.addEventListener(name, (/** @type {Event} */ event) => handlers.get(this)?.call(this, event));
          handlers.set(this, typeof handler === "function" ? handler : null);
        },
      });
    }
    return type;
  }

  scope.WebSocket = complete(
    class WebSocket extends EventTarget {
      readyState = 0;
      bufferedAmount = 0;
      binaryType = "blob";
      extensions = "";
      protocol = "";
      #id;

      /**
       * @param {string} url
       * @param {string | string[]} protocols
       */
      constructor(url, protocols = []) {
        super();
        this.url = new NativeSocket(url, protocols).url; // which also throws what it should
        this.#id = connect({ op: "socket", url: this.url, protocols: [protocols].flat() }, (message) => this.#receive(message));
      }

      /** @param {Message} message */
      #receive({ op, text, bytes, code }) {
        if (op === "close") {
          this.readyState = 3;
          if (code === 1006) this.dispatchEvent(new Event("error"));
          this.dispatchEvent(new CloseEvent("close", { code, reason: text, wasClean: code !== 1006 }));
        } else if (op === "open" && this.readyState === 0) {
          [this.readyState, this.protocol] = [1, text];
          this.dispatchEvent(new Event("open"));
        } else if (this.readyState === 1) {
          const data = bytes === null ? text : this.binaryType === "blob" ? new Blob([decode(bytes)]) : decode(bytes).buffer;
          this.dispatchEvent(new MessageEvent("message", { data, origin: new URL(this.url).origin }));
        }
      }

      /** @param {BlobPart} data */
      send(data) {
        if (this.readyState === 0) throw new DOMException("The WebSocket is still connecting.", "InvalidStateError");
        if (this.readyState !== 1) return;
        const message = { id: this.#id, op: "data" };
        if (data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)) {
          post(new Blob([data]).arrayBuffer().then((buffer) => ({ ...message, bytes: encode(buffer) })));
        } else {
          post({ ...message, text: String(data) });
        }
      }

      close(code = 1000, reason = "") {
        if (this.readyState >= 2) return;
        this.readyState = 2;
        post({ id: this.#id, op: "close", code, text: reason });
      }
    },
    ["CONNECTING", "OPEN", "CLOSING", "CLOSED"],
    ["open", "message", "error", "close"],
  );

  scope.EventSource = complete(
    class EventSource extends EventTarget {
      readyState = 0;
      #id = 0;
      #lastEventId = "";
      #retry = 3000;

      /**
       * @param {string} url
       * @param {EventSourceInit} [options]
       */
      constructor(url, options) {
        super();
        const native = new NativeSource(String(url).split("#")[0] + "#skitter");
        [this.url, this.withCredentials] = [native.url.split("#")[0], !!options?.withCredentials];
        this.#connect();
        outbox.then(() => native.close());
      }

      #connect() {
        const [decoder, read] = [new TextDecoder(), this.#reader()];
        this.#id = connect({ op: "events", url: this.url, credentials: this.withCredentials, text: this.#lastEventId }, ({ op, bytes, code }) => {
          if (this.readyState === 2) return;
          if (op === "data") return read(decoder.decode(decode(bytes ?? ""), { stream: true }));
          // A stream that ends is opened again, and one that is refused is not.
          this.readyState = op === "open" ? 1 : code === 1006 ? 2 : 0;
          this.dispatchEvent(new Event(op === "open" ? "open" : "error"));
          if (this.readyState === 0) setTimeout(() => this.readyState === 0 && this.#connect(), this.#retry);
        });
      }

      /** @returns {(text: string) => void} a parser that takes the stream in pieces */
      #reader() {
        let [rest, type, data, id, afterReturn] = ["", "", "", this.#lastEventId, false];
        return (text) => {
          const lines = (afterReturn ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
          afterReturn = text.endsWith("\r");
          lines[0] = rest + lines[0];
          rest = lines.pop() ?? "";
          for (const line of lines) {
            const [, name, value] = /^([^:]*):? ?(.*)$/s.exec(line) ?? [];
            if (name === "event") type = value;
            if (name === "data") data += value + "\n";
            if (name === "id" && !value.includes("\0")) id = value;
            if (name === "retry" && /^\d+$/.test(value)) this.#retry = Math.min(Number(value), 2 ** 31 - 1);
            if (line !== "") continue;
            this.#lastEventId = id;
            if (data !== "" && this.readyState === 1) {
              this.dispatchEvent(new MessageEvent(type || "message", { data: data.slice(0, -1), lastEventId: id, origin: new URL(this.url).origin }));
            }
            type = data = "";
          }
        };
      }

      close() {
        this.readyState = 2;
        post({ id: this.#id, op: "close" });
      }
    },
    ["CONNECTING", "OPEN", "CLOSED"],
    ["open", "message", "error"],
  );
})();
