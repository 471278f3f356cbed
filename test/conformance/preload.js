import "./loopback.js";
import { register } from "node:module";

register("./glob-sync.js", import.meta.url);
