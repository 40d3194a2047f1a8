// The figures, how they are worded, and the one way in which anything gets onto the page: as text, never as markup.
const figures = JSON.parse(document.getElementById("figures").textContent);
const summary = figures.summary[0];
const DAY = 86400;

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, value);
    for (const child of children.flat(Infinity))
        if (child || child === 0)
            node.append(child);
    return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const bold = text => html("b", {}, text);
const tinted = (colour, text) => html("span", {class: colour}, text);
const note = (...text) => html("p", {class: "note"}, text);

// Dates are in the zone that the review was made in, so that every reader sees the same day.
const zone = (() => {
    try {
        return new Intl.DateTimeFormat("en-GB", {timeZone: summary.zone}).resolvedOptions().timeZone;
    } catch {
        return "UTC";
    }
})();

function dateStyle(parts) {
    const style = new Intl.DateTimeFormat("en-GB", {timeZone: zone, ...parts});
    return seconds => style.format(seconds * 1000).replaceAll(" ", "\u00a0");
}

const clock = dateStyle({hour: "2-digit", minute: "2-digit"});
const dayAndMonth = dateStyle({day: "numeric", month: "short"});
const date = dateStyle({day: "numeric", month: "short", year: "numeric"});
const moment = seconds => `${date(seconds)}, ${clock(seconds)}`;
const lastDay = end => date(end - 1);

const number = (value, places = 0) =>
    value.toLocaleString("en-US", {minimumFractionDigits: places, maximumFractionDigits: places}).replace("-", "\u2212");
const hours = value => number(value, Math.abs(value) >= 10 || value === 0 ? 0 : Math.abs(value) >= 1 ? 1 : 2);
const percent = value => `${number(value, 1)}%`;
const factor = value => number(value, 2);
const short = value => value.toLocaleString("en-US", {notation: "compact", maximumSignificantDigits: 3});
const counted = (count, thing) => `${number(count)} ${thing}${count === 1 ? "" : "s"}`;

const TIME_UNITS = [{size: DAY, name: "days"}, {size: 3600, name: "h"}, {size: 60, name: "min"}, {size: 1, name: "s"}];
const unitFor = seconds => TIME_UNITS.find(unit => seconds >= 2 * unit.size) ?? TIME_UNITS.at(-1);

function duration(seconds) {
    const unit = unitFor(seconds);
    return `${number(seconds / unit.size, unit.size > 60 ? 1 : 0)}\u00a0${unit.name}`;
}

function groupBy(rows, key) {
    const groups = new Map();
    for (const row of rows)
        (groups.get(row[key]) ?? groups.set(row[key], []).get(row[key])).push(row);
    return groups;
}

const largest = values => values.reduce((most, value) => Math.max(most, value), -Infinity);

// The first few items, and the rest behind a link. All of them are printed.
function folded(items, few, wrap) {
    return [wrap(items.slice(0, few)), items.length > few &&
        html("details", {}, html("summary", {}, `${number(items.length - few)} more`), wrap(items.slice(few)))];
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(details => details.open = true));
