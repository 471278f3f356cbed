// The suite's mock servers name no host, which would open them to every interface.
import { Server } from "node:net";

// Given a host, `listen` binds only after a lookup, but the suite reads its port at once.
// So the address is set one step lower, in the method that does the binding.
const bind = Server.prototype._listen2;
if (!bind) throw new Error("This Node cannot hold the suite to 127.0.0.1");
Server.prototype._listen2 = function (address, port, addressType, ...rest) {
  return address === null
    ? bind.call(this, "127.0.0.1", port, 4, ...rest)
    : bind.call(this, address, port, addressType, ...rest);
};
