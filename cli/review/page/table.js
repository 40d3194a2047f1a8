// A table that sorts by any column. A third click on a heading restores the first order, which may be a tree's.
// A column has a title, a value (a key or a function), and optionally show(value, row) and isText.
function table(columns, rows) {
    const valueOf = (column, row) => typeof column.value === "function" ? column.value(row) : row[column.value];
    const align = column => column.isText ? {class: "text"} : {};

    const lines = rows.map(row => {
        const values = columns.map(column => valueOf(column, row) ?? null);
        const cells = columns.map((column, at) => html("td", align(column),
            values[at] === null ? "\u2013" : column.show ? column.show(values[at], row) : values[at]));
        return {values, node: html("tr", {}, cells)};
    });
    const body = html("tbody", {}, lines.map(line => line.node));

    function compare(one, other, sign) {
        if (one === null || other === null)
            return (one === null) - (other === null);
        return sign * (typeof one === "string" ? one.localeCompare(other, "en", {numeric: true}) : one - other);
    }

    function sortBy(at) {
        const cycle = columns[at].isText ? ["ascending", "descending"] : ["descending", "ascending"];
        const order = cycle[cycle.indexOf(headings[at].getAttribute("aria-sort")) + 1];
        const sorted = [...lines];

        headings.forEach(heading => heading.removeAttribute("aria-sort"));
        if (order) {
            headings[at].setAttribute("aria-sort", order);
            sorted.sort((one, other) => compare(one.values[at], other.values[at], order === "ascending" ? 1 : -1));
        }
        sorted.forEach(line => body.append(line.node));
    }

    const headings = columns.map((column, at) => {
        const button = html("button", {title: "Sort by this column"}, column.title);
        button.addEventListener("click", () => sortBy(at));
        return html("th", {scope: "col", ...align(column)}, button);
    });
    return html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {}, headings)), body));
}
