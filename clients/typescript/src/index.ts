export * from "./errors.js";
export type { Time } from "./generated.js";
export { Memory, type MessageLike, type NewMessage, type Schemas, type Using } from "./memory.js";
export type { Settings } from "./transport.js";
