// A vitest reporter. The built-in ones show `test.fails` as a plain pass.
import { writeFileSync } from "node:fs";

function outcomeOf(task) {
  const state = task.result?.state;
  if (state === "pass") return task.fails ? "xfailed" : "passed";
  return state === "fail" ? "failed" : "skipped";
}

function casesOf(task, file, names) {
  const message = task.result?.errors?.[0]?.message ?? "";
  if (!task.tasks) return [{ file, names, outcome: outcomeOf(task), message }];
  const cases = task.tasks.flatMap((child) => casesOf(child, file, [...names, child.name]));
  if (!task.result?.errors?.length) return cases;
  // Report the suite's own failure in place of the tests that it kept from running.
  return [{ file, names, outcome: "uncollected", message }, ...cases.filter(({ outcome }) => outcome !== "skipped")];
}

function write(files) {
  const cases = files.flatMap((file) => casesOf(file, file.filepath, []));
  writeFileSync(process.env.HALTWRIGHT_REPORT, JSON.stringify(cases));
}

export default class {
  // Up to vitest 3.
  onFinished(files = []) {
    write(files);
  }

  onTestRunEnd(modules) {
    write(modules.map((module) => module.task));
  }
}
