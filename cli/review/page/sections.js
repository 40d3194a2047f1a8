// The page itself, from top to bottom. A section's function returns what goes under its heading.
const MOST_BARS = 25;
const accounts = new Map(figures.accounts.map(row => [row.account, row]));
const allocations = new Map(figures.allocations.map(row => [row.allocation, row]));
const projects = figures.accounts.filter(row => row.is_project && row.parent && (row.used_hours || row.share_percent))
    .sort((one, other) => other.used_hours - one.used_hours);
const decisionOn = new Map(figures.decisions.map(row => [JSON.stringify([row.account, row.allocation]), row.kind]));
const kindOf = row => decisionOn.get(JSON.stringify([row.account, row.allocation ?? null]));
const period = {from: summary.start_time, to: summary.end_time};
const lead = (...text) => html("p", {class: "lead"}, text);
const points = samples => samples.map(sample => [sample.time, sample.value]);
const isOver = allocation => allocation.end_time !== null && allocation.end_time <= period.to;
const textColumn = (title, value) => ({title, value, isText: true});

function currency(cluster) {
    if (cluster.source === "current")
        return `${cluster.cluster} is up to date`;
    return cluster.source === "imported" ? `${cluster.cluster} is imported history, up to ${date(cluster.data_time)}`
        : tinted("red", `${cluster.cluster} is out of reach: nothing since ${moment(cluster.data_time)} is counted`);
}

function masthead() {
    const shown = figures.accounts.filter(row => !accounts.has(row.parent));
    const total = key => shown.reduce((sum, row) => sum + row[key], 0);
    const tile = (value, meaning) => html("div", {}, bold(value), meaning);

    return html("header", {},
        html("h1", {}, "Allocation review", html("span", {}, `${date(period.from)} to ${lastDay(period.to)}`)),
        html("div", {class: "totals"}, tile(hours(total("used_hours")), "billing hours used"),
            tile(number(total("jobs")), "jobs started"),
            tile(`${number(projects.filter(row => row.used_hours > 0).length)} of ${number(projects.length)}`,
                 "projects active"),
            tile(number(figures.decisions.length), "points to decide")),
        note("Data: ", figures.clusters.map((cluster, at) => [at > 0 && "; ", currency(cluster)]), "."),
        summary.chosen_accounts && note(`Only ${summary.chosen_accounts} and the accounts beneath are shown.`),
        summary.is_restricted && note("Use is private here: only the accounts that you coordinate are shown."));
}

// Decisions

const shareOf = account => `${percent(account.use_percent)} of all use on a ${percent(account.share_percent)} share`;

const SENTENCES = {
    exhausted: ({time, hours: over}) =>
        ["ran out about ", bold(date(time)), over > 0.005 && ` and is ${hours(over)} hours overdrawn`],
    runs_out: ({time, hours: lacking}, {end_time}) => ["will run out about ", bold(date(time)),
        end_time && `, and needs ${hours(lacking)} more hours to last until ${lastDay(end_time)}`],
    unused: ({time, hours: left}, allocation) => [isOver(allocation) ? "left " : "will leave ",
        bold(`${hours(left)} hours`), ` unused by ${lastDay(time)}, ${number(100 * left / allocation.granted_hours)}% of its grant`],
    over_share: ({account, hours: more}) =>
        ["is ", bold(`${hours(more)} hours over`), ` its share: ${shareOf(accounts.get(account))}`],
    under_share: ({account, hours: less}) =>
        ["is ", bold(`${hours(less)} hours under`), ` its share: ${shareOf(accounts.get(account))}`],
};

function decisionCard(title, colour, kinds, rule, whenNone) {
    const perAccount = groupBy(figures.allocations, "account");
    const items = figures.decisions.filter(row => kinds.includes(row.kind)).map(row => html("li", {},
        bold(row.account), row.allocation && perAccount.get(row.account).length > 1 && ` (${row.allocation})`, " ",
        SENTENCES[row.kind](row, allocations.get(row.allocation)), "."));

    return html("div", {class: `card ${items.length ? colour : "note"}`}, html("h3", {}, `${title} (${items.length})`),
        folded(items.length ? items : [html("li", {}, whenNone)], 6, some => html("ul", {}, some)),
        items.length > 0 && note(rule));
}

function decisions() {
    const none = allocations.size ? "None." : "No hours were allocated for this period.";

    return [lead(`As things stood on ${lastDay(period.to)}. Forecasts assume that each project keeps the pace of its `,
                 "last 30 days."),
        html("div", {class: "grid"},
            decisionCard("Running out of hours", "red", ["exhausted", "runs_out"],
                         "Grant more, transfer hours from another project, or let the work stop.", none),
            decisionCard("Leaving hours unused", "amber", ["unused"],
                         "Over a fifth of the grant. These hours could go to another project.", none),
            decisionCard("Far from their share", "blue", ["over_share", "under_share"],
                         "At least 1.5 times the share, or at most half of it. Consider changing the shares.", "None."))];
}

// Shares

function shares() {
    const tint = row => ({over_share: "red", under_share: "amber"})[kindOf(row)];
    const weight = row => Math.max(row.use_percent, row.share_percent);
    const charted = [...projects].sort((one, other) => weight(other) - weight(one)).slice(0, MOST_BARS);
    const indented = (name, row) =>
        html("span", {style: `padding-left: ${1.2 * row.depth}em`}, row.is_project ? name : bold(row.parent ? name : "All accounts"));

    return [lead("A share is the part of the machines that a project is entitled to when they are busy. It is no cap: ",
                 "a project may use more while others use less.",
                 projects.length > MOST_BARS && ` The chart has the ${MOST_BARS} largest projects, and the table all.`),
        charted.length > 0 && html("figure", {},
            legend([["mark", "", "share"], ["bar", COLOURS.blue, "use"], ["bar", COLOURS.red, "use far over the share"],
                    ["bar", COLOURS.amber, "use far under the share"]]),
            barChart({unit: "% of all billing hours used", rows: charted.map(row => ({
                name: row.account, mark: row.share_percent, bars: [{value: row.use_percent, colour: COLOURS[tint(row) ?? "blue"]}],
                remark: `used ${percent(row.use_percent)}${row.share_percent === null ? "" : `, share ${percent(row.share_percent)}`}`,
            }))})),
        table([{...textColumn("Account", "account"), show: indented},
               {title: "Shares", value: "shares", show: value => number(value)},
               {title: "Share", value: "share_percent", show: percent},
               {title: "Use", value: "use_percent", show: percent},
               {title: "Use \u00f7 share", value: row => row.share_percent ? row.use_percent / row.share_percent : null,
                show: (ratio, row) => tinted(tint(row) ?? "", `${factor(ratio)}\u00d7`)},
               {title: "Hours used", value: "used_hours", show: hours},
               {title: "Jobs", value: "jobs", show: value => number(value)},
               {title: "Active users", value: "active_users", show: value => number(value)}], figures.accounts)];
}

// Allocations

function outlook(row) {
    const kind = kindOf(row);

    if (kind === "exhausted" || kind === "runs_out")
        return tinted("red", `${kind === "exhausted" ? "ran" : "runs"} out about ${date(row.empty_time)}`);
    if (kind === "unused")
        return tinted("amber", `${isOver(row) ? "left" : "leaves"} ${hours(row.final_hours)} unused`);
    return tinted("green", isOver(row) ? "ended" : row.end_time ? "on course" : "no end date");
}

function burnDown(row, samples) {
    const last = points(samples).at(-1), end = row.end_time ?? last[0];
    const lines = [{points: points(samples), colour: COLOURS.blue}];
    const from = Math.max(row.start_time, period.from);

    if (row.end_time)
        lines.unshift({points: [[from, row.granted_hours * (end - from) / (end - row.start_time)], [end, 0]], colour: COLOURS.grey});
    if (end > last[0] && row.left_hours > 0)
        lines.push({points: [last, row.empty_time ? [row.empty_time, 0] : [end, row.final_hours]], colour: COLOURS.blue, isDashed: true});
    return panel(row.allocation, [`${hours(row.granted_hours)} hours: `, outlook(row)],
                 timeChart({lines, unit: "hours left", from, to: end}));
}

function burnDowns() {
    const samples = groupBy(figures.burn_down, "name");
    const urgency = new Map(figures.decisions.map((row, at) => [row.allocation, at]));
    const rank = row => urgency.get(row.allocation) ?? figures.decisions.length;
    const rows = [...figures.allocations].sort((one, other) => rank(one) - rank(other));

    if (rows.length === 0)
        return lead("No hours were allocated for this period. To see how past use would have fitted a grant, add ",
                    "allocations with past dates.");
    return [lead("A project below the grey line is spending faster than its grant allows; one above it, slower."),
        legend([["line", COLOURS.blue, "hours left"], ["dashed", COLOURS.blue, "forecast"], ["line", COLOURS.grey, "even spending"]]),
        panels(rows.map(row => burnDown(row, samples.get(row.allocation)))),
        table([textColumn("Allocation", "allocation"), textColumn("Account", "account"),
               {title: "Last day", value: "end_time", show: lastDay},
               {title: "Hours granted", value: "granted_hours", show: hours},
               {title: "Used", value: "used_hours", show: hours},
               {title: "Left", value: "left_hours", show: hours},
               {title: "Hours a day, lately", value: "hours_per_day", show: hours},
               {...textColumn("Outlook", rank), show: (_, row) => outlook(row)}], rows)];
}

// Fairshare, waits, clusters and users

function fairshare() {
    const samples = groupBy(figures.fairshare, "name");
    const charts = projects.filter(row => samples.has(row.account)).map(row => panel(row.account,
        `${factor(samples.get(row.account).at(-1).value)} at the end`,
        timeChart({...period, height: 140, top: 1, unit: "fairshare factor",
                   lines: [{points: points(samples.get(row.account)), colour: COLOURS.blue}]})));

    return [lead("The fairshare factor orders the queue: near 1 a project's jobs go first, and near 0 last. It falls as a ",
                 "project uses more than its share, and recovers with time. Each line is the mean over a project's ",
                 "users, under today's shares."), charts.length ? panels(charts) : note("No project ran jobs.")];
}

function waits() {
    const byAccount = groupBy(figures.waits, "account"), sizes = (byAccount.get(null) ?? []).filter(row => row.cpus);
    const longest = largest(figures.waits.map(row => row.p90_seconds));
    const sizeName = row => `${row.cpus.replace("-", "\u2013")} CPU${row.cpus === "1" ? "" : "s"}`;
    const cell = (account, cpus) => byAccount.get(account).find(row => row.cpus === cpus);
    const column = (title, cpus) => ({title, value: account => cell(account, cpus)?.p90_seconds,
        show: (long, account) => [tinted("note", `${duration(cell(account, cpus).median_seconds)} / `), duration(long)]});

    if (!(longest > 0))
        return lead("No waits are recorded for this period: jobs started at once, or the imported history does not say.");
    const unit = unitFor(largest(sizes.map(row => row.p90_seconds)));
    return [lead("From the moment a job could have run until it started. Half of the jobs waited no longer than the ",
                 "typical wait, and nine in ten no longer than the long wait."),
        html("figure", {}, legend([["bar", COLOURS.blue, "typical wait"], ["bar", COLOURS.pale, "long wait"]]),
            barChart({unit: `wait (${unit.name}), by size of job`, rows: sizes.map(row => ({
                name: sizeName(row), remark: `${duration(row.median_seconds)} / ${duration(row.p90_seconds)} (${counted(row.jobs, "job")})`,
                bars: [{value: row.median_seconds / unit.size, colour: COLOURS.blue}, {value: row.p90_seconds / unit.size, colour: COLOURS.pale}],
            }))})),
        html("h3", {}, "Typical wait / long wait, by project"),
        table([textColumn("Project", account => account),
               {title: "Jobs", value: account => cell(account, null).jobs, show: value => number(value)},
               column("Any size", null), ...sizes.map(row => column(sizeName(row), row.cpus))],
              [...byAccount.keys()].filter(account => account !== null))];
}

function clusters() {
    const steps = samples => samples.flatMap((sample, at) =>
        [[at ? samples[at - 1].time : period.from, sample.value], [sample.time, sample.value]]);
    const lines = [...groupBy(figures.cluster_use, "name")].map(([name, samples], at) =>
        ({name, points: steps(samples), colour: SERIES[at % SERIES.length], isDashed: at >= SERIES.length}));

    return [lead("All use, by every project."),
        lines.length > 0 && html("figure", {}, legend(lines.map(line => [line.isDashed ? "dashed" : "line", line.colour, line.name])),
            timeChart({...period, lines, unit: "billing hours a day", width: FULL_WIDTH, height: 220})),
        table([textColumn("Cluster", "cluster"), {title: "Billing hours", value: "used_hours", show: hours},
               {title: "CPU hours", value: "cpu_hours", show: hours},
               {title: "CPUs", value: "cpus", show: value => number(value)},
               {title: "CPUs busy", value: "busy_percent", show: percent},
               {title: "Data up to", value: "data_time", show: moment}], figures.clusters)];
}

function topUsers() {
    const users = groupBy(figures.top_users, "account");
    const place = at => ({...textColumn(["Top user", "Second", "Third", "Fourth", "Fifth"][at], account => users.get(account)[at]?.used_hours),
        show: (used, account) => [users.get(account)[at].user, html("br", {}),
                                  tinted("note", `${hours(used)} h, ${number(users.get(account)[at].account_percent)}%`)]});

    return [lead("Each user's hours, and their part of the project's."),
        table([textColumn("Project", account => account), ...[0, 1, 2, 3, 4].map(place)],
              [...users.keys()].sort((one, other) => accounts.get(other).used_hours - accounts.get(one).used_hours))];
}

// The proposal

function replayNote(replay) {
    return note(`${replay.cluster}: ${counted(replay.jobs, "job")} replayed on ${replay.machine}`,
        replay.half_life_days !== replay.proposed_half_life_days &&
            `, with a half-life of ${short(replay.proposed_half_life_days)} days in place of ${short(replay.half_life_days)}`, ".",
        replay.skipped_jobs > 0 && tinted("red", ` ${number(replay.skipped_jobs)} could not run and are left out. The first: ${replay.first_skip_reason}.`));
}

function proposal() {
    const name = row => figures.replays.length > 1 ? `${row.account} on ${row.cluster}` : row.account;
    const tint = outcome => ({gains: "green", loses: "red", mixed: "amber"})[outcome] ?? "note";
    const change = (title, key, word) => ({title, value: row => row[`proposed_${key}`] === null ? null : row[`proposed_${key}`] - row[key],
        show: (_, row) => [tinted("note", `${row[key] === null ? "\u2013" : word(row[key])} \u2192 `), word(row[`proposed_${key}`])]});
    const shift = row => Math.abs(row.proposed_mean_wait_seconds - row.mean_wait_seconds);
    const charted = figures.whatif.filter(row => shift(row) >= 1 && accounts.get(row.account)?.is_project)
        .sort((one, other) => shift(other) - shift(one)).slice(0, MOST_BARS);
    const unit = unitFor(largest(charted.flatMap(row => [row.mean_wait_seconds, row.proposed_mean_wait_seconds])));

    return [lead("The period's jobs were run through the scheduler twice: under today's policy, and under the proposal. ",
                 "People would adapt to new shares, so read the direction and size of a change, not its last digit."),
        figures.replays.map(replayNote),
        charted.length === 0 ? note("No project's waits would change.") : html("figure", {},
            legend([["bar", COLOURS.pale, "today"], ["bar", COLOURS.blue, "proposed"]]),
            barChart({unit: `mean wait (${unit.name})`, rows: charted.map(row => ({
                name: name(row), remark: `${duration(row.mean_wait_seconds)} \u2192 ${duration(row.proposed_mean_wait_seconds)}`,
                bars: [{value: row.mean_wait_seconds / unit.size, colour: COLOURS.pale},
                       {value: row.proposed_mean_wait_seconds / unit.size, colour: COLOURS.blue}],
            }))})),
        table([textColumn("Account", name),
               {...textColumn("Outcome", "outcome"), show: outcome => tinted(tint(outcome), outcome)},
               change("Shares", "shares", value => number(value)), change("Fairshare factor", "fairshare", factor),
               change("Mean wait", "mean_wait_seconds", duration), change("Long wait", "p90_wait_seconds", duration),
               {title: "Jobs", value: "jobs", show: value => number(value)}], figures.whatif)];
}

const sections = [
    ["What needs a decision", decisions], ["Share against use", shares], ["Hours left", burnDowns],
    ["Fairshare over time", fairshare], ["Waiting times", waits], ["Use by cluster", clusters], ["Top users", topUsers],
    ...figures.replays.length ? [["The proposal", proposal]] : [],
];

document.body.append(masthead(),
    html("nav", {}, sections.map(([title, draw]) => html("a", {href: `#${draw.name}`}, title))),
    ...sections.map(([title, draw]) => html("section", {id: draw.name}, html("h2", {}, title), draw())),
    html("footer", {}, "A billing hour is what the site charges for an hour of a job's resources: unless it weighs ",
         `memory or GPUs, one CPU for one hour. Made by skerry review on ${moment(summary.made_time)} (${zone}).`));
