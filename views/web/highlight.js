/* The stretches of a finding, a lock or a command, lit in the timeline, with a line above the
 * timeline that says what they are. See analysis/explore/highlight.h. */
/* global byId, element, duration, groupBy, linkTo */
/* exported Highlight */

class Highlight {
	/* `key` is such as "finding-2". Returns null, and hides the line, if it names nothing. */
	static find(timeline, key) {
		const {findings, locks, commands} = timeline.data;
		const [, kind, rank] = /^(finding|lock|command)-(\d+)$/.exec(key) || [];
		const lists = {finding: findings, lock: locks.top, command: commands.top};
		const item = kind && lists[kind][rank - 1];
		const found = item && item.highlight.count > 0;
		byId("highlight").hidden = !found;
		return found ? new Highlight(timeline, key, kind, item) : null;
	}

	constructor(timeline, key, kind, item) {
		const {stretches, count} = item.highlight;
		Object.assign(this, {timeline, key, visited: 0});
		this.stretches = stretches.map(([thread, start, end]) => ({thread, start, end}));
		this.byThread = new Map(groupBy(this.stretches, stretch => stretch.thread));
		this.extent = [
			Math.min(...this.stretches.map(stretch => stretch.start)),
			Math.max(...this.stretches.map(stretch => stretch.end)),
		];

		const title = {
			finding: item.title,
			lock: `Waits for ${item.name}`,
			command: `The critical path in ${item.name}`,
		}[kind];
		const [kept, all] = [stretches.length, count].map(number => number.toLocaleString("en"));
		const longest = duration(this.stretches[0].end - this.stretches[0].start);
		const extent = count === 1 ? `One stretch of ${longest} is lit.` :
			`${kept === all ? "" : `The longest ${kept} of `}${all} stretches are lit. ` +
				`The longest takes ${longest}.`;
		const fn = item.to_edit;
		this.button = element("button", {click: () => this.visitNext()}, "Zoom to the longest");
		byId("highlight").replaceChildren(element("p", {class: "links"},
			element("span", {}, element("strong", {}, title), `. ${extent}`),
			count > 1 && this.button,
			fn && linkTo("profile", {light: key, function: fn.name},
				`Open ${fn.short} in the profile`),
			element("button", {click: () => timeline.clearHighlight()}, "Clear")));
	}

	/* Zooms to each stretch in turn, the longest first, and puts the cursor in it. */
	visitNext() {
		const {thread, start, end} = this.stretches[this.visited++ % this.stretches.length];
		this.timeline.show(start - (end - start), end + (end - start));
		this.timeline.setCursor(thread ? {thread, time: (start + end) / 2} : null);
		this.button.textContent = "Zoom to the next longest";
	}

	/* The stretches on a thread's row. Those of thread 0 are on every row. */
	on(thread) {
		return [0, thread].flatMap(each => this.byThread.get(each) || []);
	}
}
