// A reporter for `node --test`. The built-in JUnit one does not say which file a test is in.
import { resolve } from "node:path";

function outcomeOf(type, data) {
  if (data.skip !== undefined && data.skip !== false) return "skipped";
  if (data.todo !== undefined && data.todo !== false) return "xfailed";
  if (type === "test:fail") return "failed";
  return data.expectFailure ? "xfailed" : "passed";
}

export default async function* (events) {
  const cases = [];
  const open = [];
  for await (const { type, data } of events) {
    if (type === "test:start") open.splice(data.nesting, Infinity, { name: data.name, file: data.file });
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const message = String(error?.cause?.message ?? error?.message ?? "");
    const file = open[0]?.file ?? data.file ?? "";
    const outcome = outcomeOf(type, data);
    if (data.nesting === 0 && resolve(data.name) === file) {
      // The file itself is reported when it crashed, or ended without declaring a test.
      cases.push({ file, names: [], outcome: error ? "uncollected" : outcome, message });
    } else if (data.details?.type !== "suite" || (error && error.failureType !== "subtestsFailed")) {
      const names = [...open.slice(0, data.nesting).map((suite) => suite.name), data.name];
      cases.push({ file, names, outcome, message, line: data.line });
    }
  }
  yield JSON.stringify(cases);
}
