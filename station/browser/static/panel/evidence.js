// What weighed most: each line's value against each class's range, in numbers and as a picture.

import { capital, folded, make } from "../dom.js";
import { percent } from "./result.js";

const UNFOLDED = 3;

export function evidence({ evidence: lines, colours }) {
  if (!lines.length) return null;
  const drawn = lines.map((line) => weighed(line, colours));
  return [
    make("h2", "Evidence", make("span", "classes: 10th to 90th percentile")),
    drawn.slice(0, UNFOLDED),
    drawn.length > UNFOLDED && folded("evidence", `${drawn.length - UNFOLDED} more`, drawn.slice(UNFOLDED)),
  ];
}

function weighed({ feature, meaning, value, text, favours, ranges, range_texts }, colours) {
  const ends = [value, ...Object.values(ranges).flat()];
  const [least, span] = [Math.min(...ends), Math.max(...ends) - Math.min(...ends) || 1];
  const place = (at) => percent(0.02 + (0.96 * (at - least)) / span);
  const rows = Object.entries(ranges).map(([name, [low, , high]]) => [
    make("span", name),
    make("i.range", {
      style: { "--low": place(low), "--high": place(high), "--own": place(value), "--colour": colours[name] },
    }),
    make("span", range_texts[name]),
  ]);
  return make(
    "div.weighed.assessed",
    make("div.heading", make("b", capital(feature)), make("b.value", text)),
    meaning && make("p.soft", capital(meaning)),
    make("div.ranges", rows),
    favours && make("p", `Favours ${favours}`),
  );
}
