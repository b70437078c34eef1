// Jest takes the end of one concurrent test for the end of all, and then refuses the lazy imports of the others.
const { default: Runtime } = require("jest-runtime");

module.exports = class extends Runtime {
  leaveTestCode() {}
};
