// The types and the one function that the rest of the runtime, and users, take from validation/.
export {
  validator,
  type Issue,
  type Validation,
  type Validator,
} from "./validation/validator.js";
