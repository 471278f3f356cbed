import { findPythonTool, NEEDS_PYTHON } from "../../../support/python.js";

export default {
  needs: NEEDS_PYTHON,
  prepare() {
    const python = findPythonTool("python");
    return { server: [python, "server.py"], client: [python, "client.py"] };
  },
};
