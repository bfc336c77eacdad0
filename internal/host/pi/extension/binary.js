// Install writes this anew.
export * from "../../claude/plugin/hooks/binary.js";
