// Install puts the script itself here.
export * from "../../node.js";
