// The timeline, the roofline and the memory plan. They are drawn again when the width changes.
const linear = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low || 1)) * (to - from);

function logarithmic(low, high, from, to) {
  const scale = linear(Math.log(low), Math.log(high), from, to);
  return (value) => scale(Math.log(value));
}

/** Round numbers from 0 to `high`: about `count` of them, and at least `leastStep` apart. */
function ticks(high, count, leastStep) {
  const rough = Math.max(high / count, leastStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return Array.from({ length: Math.floor(high / step) + 1 }, (_, i) => i * step);
}

function powersOfTen(low, high) {
  const first = Math.ceil(Math.log10(low)), last = Math.floor(Math.log10(high));
  return Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
}

const label = (x, y, text, anchor = "middle") => svg("text", { x, y, "text-anchor": anchor }, text);
const verticalRule = (frame, x, text) => [
  svg("line", { class: "grid", x1: x, x2: x, y1: frame.top, y2: frame.bottom }),
  label(x, frame.bottom + 15, text),
];
const horizontalRule = (frame, y, text) => [
  svg("line", { class: "grid", x1: frame.left, x2: frame.right, y1: y, y2: y }),
  label(frame.left - 6, y + 4, text, "end"),
];
const plotFrame = (width) => ({ left: 56, right: width - 12, top: 22, bottom: 280, height: 316 });
const axisTitles = (frame, across, up) =>
  [label((frame.left + frame.right) / 2, frame.bottom + 32, across), label(0, 11, up, "start")];
const nothingToPlot = (reason) => html("p", { class: "faint" }, reason);

/** A box in a kernel's colour, with the text if there is room for it. */
function kernelBox(kernel, box, text, title) {
  const characters = Math.floor((box.width - 10) / 6.8);
  const isThin = Math.min(box.width, box.height) < 5;
  return [
    svg("rect", { ...box, class: `mark ${kernel.bound}${isThin ? " thin" : ""}`,
      "data-kernel": kernel.index }, title),
    characters < 6 || box.height < 14 ? null : svg("text",
      { class: "on-mark", x: box.x + 6, y: box.y + box.height / 2 + 4 }, shortened(text, characters)),
  ];
}

function timeline(width) {
  const frame = { top: 0, bottom: 42 }, total = report.kernel_sum_us;
  const x = linear(0, total, 4, width - 4);
  let start = 0;
  const boxes = kernels.map((kernel) => {
    const box = { x: x(start), y: 2, width: x(kernel.time_us) - x(0), height: 34 };
    start += kernel.time_us;
    return kernelBox(kernel, box, kernel.name, tooltip(kernel));
  });
  const rules = ticks(0.98 * total, width / 110, 0.001)
    .map((time) => verticalRule(frame, x(time), time > 0 ? duration(time) : "0"));
  return svg("svg", { width, height: 60 }, rules, boxes);
}

function roofline(width) {
  const points = kernels.filter((kernel) => kernel.gflops > 0 && kernel.bytes > 0);
  const absent = kernels.length - points.length;
  byId("roofline-caption").textContent = "Area is time." +
    (absent > 0 ? ` Leaves out ${plural(absent, "kernel")} with no FLOP rate.` : "");
  if (!report.ceilings) return nothingToPlot("No ceilings are known.");

  const { gflops: peak, plain_gflops: plainPeak, gbytes_per_second: bandwidth } = report.ceilings;
  const bytePeak = points.some((kernel) => ["i8", "f8"].includes(kernel.arithmetic))
    ? report.ceilings.byte_gops : 0;
  const intensity = (kernel) => kernel.flops / kernel.bytes;
  const across = [peak / bandwidth / 8, (2 * peak) / bandwidth, ...points.map(intensity)];
  const [left, right] = [Math.min(...across) / 2, Math.max(...across) * 2];
  const up = [peak, bytePeak || peak, left * bandwidth * 2, ...points.map((kernel) => kernel.gflops)];
  const [low, high] = [Math.min(...up) / 2, Math.max(...up) * 2];
  const frame = plotFrame(width);
  const x = logarithmic(left, right, frame.left, frame.right);
  const y = logarithmic(low, high, frame.bottom, frame.top);

  const roof = (gflops, style, text) => [
    svg("path", { class: style, d: `M${x(left)},${y(left * bandwidth)}` +
      `L${x(gflops / bandwidth)},${y(gflops)}H${frame.right}` }),
    label(frame.right, y(gflops) - 6, text + flopRate(gflops), "end"),
  ];
  const slope = Math.atan2(y(2) - y(1), x(2) - x(1)) * (180 / Math.PI);
  const dot = (kernel) => svg("circle", { class: `mark ${kernel.bound}`, "data-kernel": kernel.index,
    cx: x(intensity(kernel)), cy: y(kernel.gflops), r: Math.max(3.5, 16 * Math.sqrt(kernel.share)),
  }, tooltip(kernel));
  return svg("svg", { width, height: frame.height },
    powersOfTen(left, right).map((value) => verticalRule(frame, x(value), bigCount(value))),
    powersOfTen(low, high).map((value) => horizontalRule(frame, y(value), bigCount(value))),
    axisTitles(frame, "FLOPs per byte", "GFLOP/s"),
    roof(peak, "roof", plainPeak < peak ? "tensor cores, " : ""),
    plainPeak < peak ? roof(plainPeak, "roof plain", "other arithmetic, about ") : null,
    bytePeak > 0 ? roof(bytePeak, "roof plain", "products of bytes, ") : null,
    svg("text", { x: 12, y: -6,
      transform: `translate(${x(left)},${y(left * bandwidth)}) rotate(${slope})` }, byteRate(bandwidth)),
    points.sort((a, b) => b.share - a.share).map(dot));
}

function memoryPlan(width) {
  const { buffers, workspace_bytes: total } = report;
  if (buffers.length === 0) return nothingToPlot("The run needs no workspace.");
  byId("memory-caption").textContent =
    `${byteSize(sum(buffers, "bytes"))} of buffers in ${byteSize(total)}, coloured by their writer.`;
  const frame = plotFrame(width);
  const x = linear(0, kernels.length, frame.left, frame.right);
  const y = linear(0, total, frame.bottom, frame.top);
  const boxOf = ({ offset, bytes, first_kernel: first, last_kernel: last }) =>
    kernelBox(kernels[first], {
      x: x(first), width: x(last + 1) - x(first),
      y: y(offset + bytes), height: Math.max(y(0) - y(bytes), 1),
    }, byteSize(bytes), svg("title", {}, `${byteSize(bytes)} at offset ${offset}\n` +
      `from #${first} ${kernels[first].name}\nto #${last} ${kernels[last].name}`));
  return svg("svg", { width, height: frame.height },
    ticks(total, 6, 1).map((bytes) => horizontalRule(frame, y(bytes), byteSize(bytes))),
    ticks(kernels.length - 1, 10, 1).map((i) => label(x(i + 0.5), frame.bottom + 15, String(i))),
    axisTitles(frame, "Kernel", "Offset"), buffers.map(boxOf));
}

function drawPlots() {
  const bounds = [...groupBy(kernels, (kernel) => kernel.bound)];
  filled(byId("legend"), {}, ["Time by bound:", bounds.map(([bound, members]) =>
    [boundLabel(bound), ` ${percent(sum(members, "share"))}`])]);
  const draw = () => {
    for (const [id, plot] of Object.entries({ timeline, roofline, memory: memoryPlan }))
      byId(id).replaceChildren(plot(byId(id).clientWidth));
    markSelected();
  };
  draw();
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (width !== document.body.clientWidth) requestAnimationFrame(draw);
    width = document.body.clientWidth;
  }).observe(document.body);
}
