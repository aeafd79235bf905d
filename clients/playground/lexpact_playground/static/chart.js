const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [200, 170, 34, 10, 36];

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// `values` has one number for each round so far.
export function drawCurve(svg, values, rounds, most) {
  const x = (index) => LEFT + ((index + 0.5) * (WIDTH - LEFT)) / rounds;
  const y = (value) => TOP + (1 - value / most) * (HEIGHT - TOP - BOTTOM);
  const grid = [0, most / 2, most].flatMap((value) => [
    shape("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    shape("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, value),
  ]);
  const ticks = Array.from({ length: rounds }, (_, index) =>
    shape("text", { x: x(index), y: y(0) + 17, "text-anchor": "middle" }, index + 1),
  );
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  svg.ariaLabel = values.map((value, index) => `Round ${index + 1}: ${+value.toFixed(1)}`).join(", ") || "No trials yet";
  svg.replaceChildren(
    ...grid,
    ...ticks,
    shape("text", { x: (LEFT + WIDTH) / 2, y: HEIGHT - 3, "text-anchor": "middle" }, "Round"),
    shape("polyline", { points: values.map((value, index) => `${x(index)},${y(value)}`).join(" ") }),
    ...values.map((value, index) => shape("circle", { cx: x(index), cy: y(value), r: 3.5 })),
  );
}
