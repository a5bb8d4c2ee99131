/* The sections that show what a command prints: see views/export/html_topics.c.
 * A function's name leads to the profile, and a rank or a target to the timeline. */
/* global byId, element, table, meter, linkTo */
/* exported showTopics */

const BAR_GLYPHS = " \u258f\u258e\u258d\u258c\u258b\u258a\u2589\u2588"; /* by eighths */

const isBar = text => text.trim() && [...text].every(glyph => BAR_GLYPHS.includes(glyph));

function makeBar(text) {
	const eighths = [...text].reduce((sum, glyph) => sum + BAR_GLYPHS.indexOf(glyph), 0);
	return meter(element("span", {class: "gauge"}), eighths, 8 * text.length);
}

function makeContent(text, column, functions) {
	const [, rank] = /^rank (\d+)/.exec(column.title === "Rank" ? `rank ${text}` : text) || [];
	if (rank)
		return linkTo("timeline", {rows: `(rank ${rank})`}, text);
	if (column.title === "Target" && text)
		return linkTo("timeline", {rows: `"${text}"`}, text);
	const [, lead, name] = functions.has(text) ? ["", "", text] : /^(.*? in |)(.*)$/s.exec(text);
	if (column.kind !== "number" && functions.has(name))
		return [lead, linkTo("profile", {function: name}, name)];
	return column.kind === "fixed" && isBar(text) ? makeBar(text) : text;
}

/* A column with nothing in it is left out, as in a terminal. */
function makeTable({columns, cells}, functions) {
	const rows = Array.from({length: cells.length / columns.length},
		(_, row) => cells.slice(row * columns.length, (row + 1) * columns.length));
	const used = [...columns.keys()].filter(i => rows.some(row => row[i][1].trim()));
	const classOf = i => `${columns[i].kind}${columns[i].optional ? " optional" : ""}`;
	const cell = ([style, text], i) => element("td", {class: `${classOf(i)} ${style}`},
		makeContent(text, columns[i], functions));
	const titled = used.some(i => columns[i].title);
	return element("div", {class: "scroll"},
		table({}, titled ? used.map(i => [columns[i].title, classOf(i)]) : [],
			rows.map(row => element("tr", {}, used.map(i => cell(row[i], i))))));
}

function showTopics(data) {
	const functions = new Set(data.functions.map(fn => fn.name));
	const makeBlock = block => block.cells ? makeTable(block, functions) : element("p", {},
		block.runs.map(([style, text]) => element("span", {class: style}, text)));
	byId("scaling").append(...(data.scaling_blocks || []).map(makeBlock));
	for (const {id, title, blocks} of data.topics) {
		byId("predictions").before(
			element("section", {id, class: "topic", tabindex: -1, "aria-label": title},
				element("div", {class: "bar"}, element("h2", {}, title)), blocks.map(makeBlock)));
	}
}
