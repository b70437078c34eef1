import { steadyWords } from "../src/helm/leaves";

test.each([
  ["a time whose seconds are the other's minutes", "at 21:47:55.698", "at 22:55:07.198", ["at"]],
  ["a random word between fixed ones", "user:a1b2@db", "user:z9y8@db", ["user", "db"]],
  ["a random text that splits differently", "key=a+b/c;v1", "key=xyz;v1", ["key", "v1"]],
])("the steady words of %s", (_title, one, other, expected) => {
  expect([...steadyWords(one, other)]).toEqual(expected);
});
