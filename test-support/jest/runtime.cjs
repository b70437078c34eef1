const { default: Runtime } = require("jest-runtime");

/** Large libraries without state of their own. Outside jest's context they run faster, and load once for each worker. */
const NATIVE = ["typescript", "playwright-core"];

module.exports = class extends Runtime {
  // Jest takes the end of one concurrent test for the end of all, and then refuses the lazy imports of the others.
  leaveTestCode() {}

  requireModuleOrMock(from, name) {
    return NATIVE.includes(name) ? require(name) : super.requireModuleOrMock(from, name);
  }
};
