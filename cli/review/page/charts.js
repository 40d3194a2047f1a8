// Charts in SVG, each with its axes and units.
const COLOURS = {blue: "var(--blue)", pale: "var(--pale)", red: "var(--red)", amber: "#d99a1b", green: "var(--green)",
                 grey: "#8894a0"};
const SERIES = ["#1f66ad", "#d9731b", "#1d7a4d", "#8c4fa8", "#b8341f", "#0f8b99", "#7a6a1e", "#566270"];
const FULL_WIDTH = 1064;

// Round values that enclose low and high.
function ticksFor(low, high, wanted) {
    const rough = (high > low ? high - low : 1) / wanted;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 2.5, 5, 10].find(multiple => multiple * power >= rough);
    const first = Math.floor(low / step), last = Math.max(Math.ceil(high / step - 1e-9), first + 1);
    return Array.from({length: last - first + 1}, (_, at) => (first + at) * step);
}

const scale = (low, high, from, to) => value => from + (to - from) * (value - low) / (high - low || 1);
const label = (x, y, anchor, text, attributes = {}) => svg("text", {x, y, "text-anchor": anchor, ...attributes}, text);
const stroke = (x1, y1, x2, y2, kind) => svg("line", {x1, y1, x2, y2, class: kind});
const canvas = (width, height, title, ...parts) =>
    svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title}, parts);

const KEYS = {
    bar: colour => `height: 11px; background: ${colour}`,
    line: colour => `border-top: 2px solid ${colour}`,
    dashed: colour => `border-top: 2px dashed ${colour}`,
    mark: () => "width: 3px; height: 16px; background: var(--ink)",
};

// Each entry is [kind of key, colour, meaning].
const legend = entries => html("div", {class: "legend"},
    entries.map(([kind, colour, text]) => html("span", {}, html("i", {style: KEYS[kind](colour)}), text)));

function timeAxis(from, to, x, y, count) {
    const word = to - from < 3 * DAY ? clock : to - from < 200 * DAY ? dayAndMonth : date;

    return Array.from({length: count}, (_, at) => {
        const when = from + (to - from) * at / (count - 1), isLast = at === count - 1;
        return [stroke(x(when), y, x(when), y + 4, "axis"),
                label(x(when), y + 17, at === 0 ? "start" : isLast ? "end" : "middle", word(when - isLast))];
    });
}

// Each line has points of [time, value], a colour, and optionally isDashed.
function timeChart({lines, unit, from, to, top = 0, width = 344, height = 180}) {
    const values = lines.flatMap(line => line.points.map(point => point[1]));
    const ticks = ticksFor(Math.min(0, -largest(values.map(value => -value))), Math.max(top, largest(values)), 4);
    const left = 46, right = width - 6, bottom = height - 24;
    const x = scale(from, to, left, right), y = scale(ticks[0], ticks.at(-1), bottom, 24);

    return canvas(width, height, unit, label(0, 12, "start", unit),
        ticks.map(tick => [stroke(left, y(tick), right, y(tick), tick === 0 ? "axis" : "rule"),
                           label(left - 6, y(tick) + 4, "end", short(tick))]),
        timeAxis(from, to, x, bottom, width > 500 ? 7 : 3),
        lines.map(line => svg("polyline", {
            points: line.points.map(([when, value]) => `${x(when).toFixed(1)},${y(value).toFixed(1)}`).join(" "),
            style: `stroke: ${line.colour}`, "stroke-dasharray": line.isDashed ? "5 4" : "none"})));
}

// Each row has a name, bars of {value, colour} that lie under one another, a remark, and optionally a mark.
function barChart({rows, unit}) {
    const ticks = ticksFor(0, largest(rows.flatMap(row => [row.mark ?? 0, ...row.bars.map(bar => bar.value)])), 8);
    const pitch = 12 + 12 * rows[0].bars.length, top = 40, bottom = top + pitch * rows.length;
    const left = 170, right = FULL_WIDTH - 250, x = scale(0, ticks.at(-1), left, right);
    const clipped = name => name.length > 20 ? `${name.slice(0, 19)}\u2026` : name;

    return canvas(FULL_WIDTH, bottom + 4, unit, label(left, 13, "start", unit),
        ticks.map(tick => [stroke(x(tick), top - 4, x(tick), bottom, tick === 0 ? "axis" : "rule"),
                           label(x(tick), top - 9, "middle", short(tick))]),
        rows.map((row, at) => {
            const y = top + pitch * at, middle = y + pitch / 2 + 4;
            return svg("g", {}, svg("title", {}, `${row.name}: ${row.remark}`),
                label(left - 10, middle, "end", clipped(row.name), {class: "name"}),
                row.bars.map((bar, place) => svg("rect", {
                    x: left, y: y + 6 + 12 * place, width: x(bar.value) - left, height: 12, style: `fill: ${bar.colour}`})),
                Number.isFinite(row.mark) && stroke(x(row.mark), y + 2, x(row.mark), y + pitch - 2, "mark"),
                label(right + 16, middle, "start", row.remark));
        }));
}

const panel = (title, remark, chart) =>
    html("figure", {}, html("figcaption", {}, bold(title), html("span", {class: "note"}, remark)), chart);
const panels = items => folded(items, 12, some => html("div", {class: "grid"}, some));
