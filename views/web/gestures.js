/* What the pointer, the keyboard and the buttons do to the timeline. */
/* global byId, showTip, hideTip, clamp, dispatchKey */
/* exported addGestures */

const LEAST_DRAG = 4; /* pixels */

/* The thread under the pointer; on the path's track, the one that the path is on. */
function pointedThread(timeline, {offsetX: x, offsetY: y}) {
	const {pathTop, rowsTop, gutter} = timeline.layout;
	const leg = y >= pathTop && y < rowsTop && x >= gutter && timeline.path.at(timeline.timeOf(x));
	return leg && timeline.rowOf.has(leg.other) ? leg.other : timeline.threadAt(y);
}

function hover(timeline, event) {
	const thread = pointedThread(timeline, event);
	const onName = event.offsetX < timeline.layout.gutter;
	const moment = thread && !onName && timeline.momentAt(thread, timeline.timeOf(event.offsetX));
	const {label, command} = timeline.data.threads[thread || 0];
	timeline.canvas.style.cursor = thread && onName ? "pointer" : "crosshair";
	if (moment || (thread && onName))
		showTip(event.clientX, event.clientY, moment ? moment.describe() : [label, command]);
	else
		hideTip();
}

function click(timeline, event) {
	const thread = pointedThread(timeline, event);
	if (thread && event.offsetX < timeline.layout.gutter)
		timeline.scope.toggleThread(thread);
	else
		timeline.setCursor(thread ? {thread, time: timeline.timeOf(event.offsetX)} : null);
}

function addPointer(timeline) {
	const {canvas} = timeline;
	const views = pixels => pixels / (timeline.layout.width - timeline.layout.gutter);
	let press = null;
	canvas.addEventListener("pointerdown", event => {
		if (event.button === 0)
			press = {x: event.offsetX, pans: event.shiftKey, moved: false};
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", event => {
		if (!press || (!press.moved && Math.abs(event.offsetX - press.x) < LEAST_DRAG)) {
			hover(timeline, event);
			return;
		}
		hideTip();
		press.moved = true;
		if (press.pans) {
			timeline.pan(views(press.x - event.offsetX));
			press.x = event.offsetX;
		} else {
			timeline.dragged = [timeline.timeOf(press.x), timeline.timeOf(event.offsetX)];
			timeline.drawSoon();
		}
	});
	canvas.addEventListener("pointerup", event => {
		if (timeline.dragged)
			timeline.scope.selectTime(...timeline.dragged);
		else if (press && !press.moved)
			click(timeline, event);
	});
	canvas.addEventListener("lostpointercapture", () => {
		press = timeline.dragged = null;
		timeline.drawSoon();
	});
	canvas.addEventListener("pointerleave", hideTip);
	canvas.addEventListener("wheel", event => {
		const factor = Math.exp(-clamp(event.deltaY, -50, 50) / 100);
		if (event.ctrlKey || event.metaKey)
			timeline.zoom(factor, timeline.timeOf(event.offsetX));
		else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
			timeline.pan(views(event.deltaX || event.deltaY));
		else
			return;
		event.preventDefault();
	}, {passive: false});
}

/* To the next or the previous piece of a thread, or to the same time some rows away. */
function moveCursor(timeline, pieces, rows) {
	if (!timeline.cursor) {
		const [thread] = timeline.rows;
		const time = Math.max(timeline.start, timeline.data.threads[thread].start_ns);
		timeline.setCursor({thread, time});
		return;
	}
	let {thread, time} = timeline.cursor;
	const {piece = {start: time, end: time}} = timeline.cursorMoment || {};
	const track = timeline.trackOf(thread);
	const next = track.slices[pieces > 0 ? track.after(piece.end) : track.after(piece.start) - 1];
	if (pieces && next)
		time = pieces > 0 ? next.start : next.end - 1;
	const row = (timeline.rowOf.get(thread) || 0) + rows;
	if (rows)
		thread = timeline.rows[clamp(row, 0, timeline.rows.length - 1)];
	timeline.setCursor({thread, time});
}

function onKey(timeline, event) {
	const {scope, cursor, data} = timeline;
	const {piece} = timeline.cursorMoment || {};
	const sideways = way => event.shiftKey ? timeline.pan(way / 4) : moveCursor(timeline, way, 0);
	dispatchKey(event, {
		ArrowLeft: () => sideways(-1),
		ArrowRight: () => sideways(1),
		ArrowUp: () => moveCursor(timeline, 0, -1),
		ArrowDown: () => moveCursor(timeline, 0, 1),
		PageUp: () => moveCursor(timeline, 0, -20),
		PageDown: () => moveCursor(timeline, 0, 20),
		"+": () => timeline.zoom(2),
		"=": () => timeline.zoom(2),
		"-": () => timeline.zoom(1 / 2),
		0: () => timeline.show(data.start_ns, data.end_ns),
		w: () => timeline.goToWaker(),
		"[": () => piece && scope.selectTime(piece.start, Math.max(piece.end, scope.range[1])),
		"]": () => piece && scope.selectTime(Math.min(piece.start, scope.range[0]), piece.end),
		Enter: () => cursor && scope.toggleThread(cursor.thread),
		Escape: () => {
			timeline.setCursor(null);
			timeline.clearHighlight();
			scope.clear();
		},
	});
}

function addGestures(timeline) {
	const {box, scope, data} = timeline;
	const redraw = () => timeline.drawSoon();
	const buttons = {
		"zoom-in": () => timeline.zoom(2),
		"zoom-out": () => timeline.zoom(1 / 2),
		"zoom-selection": () => timeline.show(...scope.range),
		"zoom-reset": () => timeline.show(data.start_ns, data.end_ns),
		"show-wakeups": redraw,
		"path-only": () => timeline.chooseRows(),
		compact: redraw,
	};
	for (const [id, action] of Object.entries(buttons))
		byId(id).addEventListener("click", action);
	byId("row-search").addEventListener("input", () => timeline.chooseRows());
	byId("row-search").addEventListener("keydown",
		event => dispatchKey(event, {Enter: () => timeline.frameRows()}));
	addPointer(timeline);
	box.addEventListener("keydown", event => timeline.rows.length && onKey(timeline, event));
	box.addEventListener("scroll", redraw);
	scope.addEventListener("change", redraw);
	addEventListener("resize", redraw);
	addEventListener("themechange", redraw);
}
