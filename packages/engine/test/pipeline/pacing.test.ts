import { flatMapInBatches, startInBatches } from "../../src/session/pacing";

test("work in batches may wait for a later batch, and a failure stops nothing", async () => {
  let open!: () => void;
  const last = new Promise<void>((resolve) => (open = resolve));
  const start = async (item: number) => (item === 999 ? open() : item % 400 === 0 ? Promise.reject(item) : last);
  expect(await startInBatches([...Array(1000).keys()], start)).toEqual([0, 400, 800]);
});

test("results of work in batches come in the order of the items, and a failure is not passed over", async () => {
  const items = [...Array(250).keys()];
  const late = (item: number) =>
    new Promise<number[]>((resolve) => setTimeout(resolve, item < 5 ? 20 : 0, [item, -item]));
  expect(await flatMapInBatches(items, late)).toEqual(items.flatMap((item) => [item, -item]));
  await expect(flatMapInBatches(items, async (item) => (item === 200 ? Promise.reject(item) : []))).rejects.toBe(200);
});
