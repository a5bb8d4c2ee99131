/* The locks, and the commands on the critical path. Each leads to its stretches in the timeline. */
/* global byId, element, table, costCell, duration, share, count, placeOf, linkTo */
/* global OpenItems */
/* exported Locks, showCommands */

/* A row under a lock. `ns` is a part of `whole`. */
function makeDetail(title, text, ns, whole, waits) {
	return element("tr", {class: "site"},
		element("td", {}, element("strong", {}, `${title} `), text),
		element("td", {class: "optional"}),
		costCell(ns, whole),
		element("td", {class: "number optional"}, waits && waits.toLocaleString("en")),
		element("td", {class: "optional", colspan: 2}));
}

function describeStack(stack) {
	const frames = stack.flatMap((frame, depth) => [
		depth > 0 && " \u2190 ",
		frame.name,
		frame.file && element("small", {class: "muted"}, ` ${placeOf(frame)}`),
	]);
	return frames.length ? frames : "a stack that was not taken";
}

function makeLock(data, lock, rank, waited) {
	const light = `lock-${rank + 1}`;
	const sites = (title, list) => list.map(site =>
		makeDetail(title, describeStack(site.stack), site.wait_ns, waited, site.waits));
	const details = [
		...lock.holders.map(({name, held_ns: ns}) => makeDetail("Held in", [
			linkTo("profile", {function: name, light}, name),
			` for ${duration(ns)}, ${share(ns, lock.held_ns)} of its contended holds`,
		], 0, waited)),
		...lock.pairs.map(({waiter, releaser, wait_ns: ns, waits}) =>
			makeDetail(waiter, `waited for ${releaser}`, ns, waited, waits)),
		...sites("Waited in", lock.waiters),
		...sites("Released in", lock.releasers),
	];
	const button = element("button", {class: "link", title: lock.name}, lock.name);
	const numbers =
		[lock.waits.toLocaleString("en"), duration(lock.max_wait_ns), `${lock.threads}`];
	const row = element("tr", {class: "lock"},
		element("td", {class: "links"}, button,
			lock.highlight.count > 0 && linkTo("timeline", {light}, "Show its waits")),
		costCell(lock.path_ns, data.wall_ns, "number optional"), costCell(lock.wait_ns, waited),
		numbers.map(text => element("td", {class: "number optional"}, text)));
	const item = {
		rows: [row, ...details],
		get open() {
			return button.getAttribute("aria-expanded") === "true";
		},
		set open(open) {
			button.setAttribute("aria-expanded", open);
			details.forEach(detail => detail.hidden = !open);
		},
	};
	button.addEventListener("click", () => item.open = !item.open);
	return item;
}

function noteRest({top, count: all}, noun) {
	return all > top.length &&
		element("p", {class: "hint"}, `The first ${top.length} of ${count(all, noun)}.`);
}

class Locks extends OpenItems {
	constructor(data) {
		const {top} = data.locks;
		const waited = top.reduce((sum, lock) => sum + lock.wait_ns, 0);
		const headings = [
			["Lock"], ["On the critical path", "number optional"], ["All waiting", "number"],
			...["Waits", "Longest", "Threads"].map(title => [title, "number narrow optional"]),
		];
		super("locks", top.map((lock, rank) => makeLock(data, lock, rank, waited)));
		byId("locks").hidden = !top.length;
		byId("lock-list").append(element("div", {},
			table({}, headings, this.items.flatMap(item => item.rows)),
			noteRest(data.locks, "lock")));
	}
}

function showCommands(data) {
	const rows = data.commands.top.map(({name, line, path_ns: ns}, rank) => element("tr", {},
		element("td", {}, linkTo("timeline", {light: `command-${rank + 1}`}, name)),
		costCell(ns, data.wall_ns),
		element("td", {class: "muted optional", title: line}, line)));
	const headings = [["Command"], ["On the path", "number"], ["In full", "line optional"]];
	byId("commands").hidden = !rows.length;
	byId("command-list").append(element("div", {},
		table({}, headings, rows),
		noteRest(data.commands, "command")));
}
