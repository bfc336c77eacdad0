// Install puts the script itself here.
export * from "../../claude/plugin/hooks/exchange.js";
