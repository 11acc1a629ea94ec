/** @import { Picture } from "../codec/picture.js" */
/** @import { Look } from "../looks.js" */
/** @import { ConnectionOptions, ConnectionStatus } from "./connection.js" */
/** @import { ServerMessage } from "./messages.js" */
import { Connection } from "./connection.js";
import { FrameStream } from "./frame-stream.js";

/**
 * @typedef {object} RoomListener
 * @property {(status: ConnectionStatus) => void} status
 * @property {(message: ServerMessage) => void} message
 * @property {(picture: Picture) => void} picture
 */

/**
 * Returns an unopened `Connection` that decodes frames, with a new decoder for each socket.
 * @param {() => WebSocket} openSocket
 * @param {Look[]} looks
 * @param {RoomListener} listener
 * @param {ConnectionOptions} [options]
 */
export function createDecodingConnection(openSocket, looks, listener, options = {}) {
  /** @type {FrameStream | undefined} */
  let frameStream;

  /** @type {import("./frame-stream.js").FrameListener} */
  const frameListener = {
    picture: (picture) => listener.picture(picture),
    seen: (count) => connection.send({ type: "seen", count }),
    error(error) {
      console.warn("Invalid frame; reconnecting to get a key frame.", error);
      connection.reconnect();
    },
  };

  /** @type {import("./connection.js").ConnectionListener} */
  const connectionListener = {
    status(status) {
      frameStream?.close();
      if (status.state === "open") frameStream = new FrameStream(looks, frameListener, options.clock);
      listener.status(status);
    },
    message: (message) => listener.message(message),
    binary: (bytes) => frameStream?.push(bytes),
  };

  const connection = new Connection(openSocket, connectionListener, options);
  return connection;
}
