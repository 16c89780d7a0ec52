// Distances as a heat map, in the order of the dendrogram beside it. Cluster n + k is made by merges[k].
function makeHeatmap(spec) {
  const n = spec.labels.length;
  const leaves = (cluster) => (cluster < n ? [cluster] : spec.merges[cluster - n].slice(0, 2).flatMap(leaves));
  const order = leaves(n + spec.merges.length - 1);
  const apart = spec.values.flatMap((row, i) => row.filter((_, j) => i !== j)).sort((a, b) => a - b);
  const [least, most] = [apart[0] ?? 0, apart.at(-1) ?? 1];
  const strength = (value) => 0.04 + 0.56 * Math.min(1, most > least ? (most - value) / (most - least) : 1);
  const short = (value) => tickLabel(Number(value.toPrecision(2)));

  return makeFigure(spec, "wide", (width) => {
    const room = Math.min(width / 3, LETTER * (Math.max(...spec.labels.map((label) => label.length)) + 4));
    const tree = Math.min(140, width / 6);
    const cell = Math.min(52, (width - room - tree - 12) / n);
    const side = n * cell;
    const stage = svg("g", { transform: `translate(${room} 20)` });
    order.forEach((task, row) => {
      const label = `${row + 1}. ${spec.labels[task]}`;
      const fits = Math.floor(room / LETTER);
      if (cell >= 10) {
        stage.append(svg("text", { class: "label", x: -room, y: (row + 0.5) * cell + 4 }, label.length > fits ? `${row + 1}. …${label.slice(5 - fits)}` : label),
                     svg("text", { x: (row + 0.5) * cell, y: -6, "text-anchor": "middle" }, String(row + 1)));
      }
      order.forEach((other, col) => {
        const value = spec.values[task][other];
        stage.append(svg("rect", { x: col * cell, y: row * cell, width: 0.96 * cell, height: 0.96 * cell, fill: "currentColor",
                                   style: colour(task === other ? -1 : 1), opacity: task === other ? 0.15 : strength(value) },
                         svg("title", {}, `${spec.labels[task]} to ${spec.labels[other]}: ${value}`)));
        if (cell >= 40 && task !== other) {
          stage.append(svg("text", { class: "value", x: (col + 0.48) * cell, y: (row + 0.5) * cell + 3, "text-anchor": "middle" }, short(value)));
        }
      });
    });

    const top = Math.max(...spec.merges.map((merge) => merge[2])) || 1;
    const joints = spec.labels.map((_, task) => [side + 4, (order.indexOf(task) + 0.5) * cell]);
    for (const [first, second, height] of spec.merges) {
      const [[x1, y1], [x2, y2]] = [joints[first], joints[second]];
      const x = side + 6 + (tree * height) / top;
      stage.append(svg("path", { class: "axis", d: `M${x1} ${y1}H${x}V${y2}H${x2}` }));
      joints.push([x, (y1 + y2) / 2]);
    }

    const swatch = Math.min(side, 240) / 12;
    for (let i = 0; i < 12; ++i) {
      stage.append(svg("rect", { x: i * swatch, y: side + 14, width: swatch, height: 10, fill: "currentColor", style: colour(1),
                                 opacity: strength(least + ((most - least) * i) / 11) }));
    }
    stage.append(svg("text", { x: -8, y: side + 23, "text-anchor": "end" }, "distance"), svg("text", { y: side + 38 }, short(least)),
                 svg("text", { x: 12 * swatch, y: side + 38, "text-anchor": "end" }, short(most)));
    return svg("svg", { width, height: side + 66, role: "img", "aria-label": "Distances between the tasks" }, stage);
  });
}
