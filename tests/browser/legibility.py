"""Finds chart text that overlaps other text, is cut off, or is too small to read."""

import base64

SMALLEST = 9  # pixels

_FAULTS = """(roots, smallest) => roots.filter(root => root.checkVisibility()).flatMap(root => {
    const faults = [], boxes = [], walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const inside = (box, frame) => box.left >= frame.left - 1.5 && box.right <= frame.right + 1.5
        && box.top >= frame.top - 3 && box.bottom <= frame.bottom + 3;
    while (walker.nextNode()) {
        const node = walker.currentNode, text = node.data.trim(), element = node.parentElement;
        if (!text || !element.checkVisibility({opacityProperty: true, visibilityProperty: true})) continue;
        const range = document.createRange(), zoom = element.getScreenCTM?.();
        const block = element.closest('text') ?? node;  // whose lines cannot overlap
        range.selectNodeContents(node);
        const size = parseFloat(getComputedStyle(element).fontSize) * (zoom ? Math.hypot(zoom.a, zoom.b) : 1);
        if (size < smallest) faults.push(`too small: ${text}`);
        if (text.endsWith('…')) faults.push(`cut short: ${text}`);
        for (const box of range.getClientRects()) {
            const frames = [root, element.closest('td, th') ?? root].map(frame => frame.getBoundingClientRect());
            if (box.width && (box.right > innerWidth + 1 || !frames.every(frame => inside(box, frame))))
                faults.push(`clipped: ${text}`);
            // The boxes of neighbouring lines share their leading, which holds no ink.
            const across = other => Math.min(box.right, other.right) - Math.max(box.left, other.left);
            const down = other => Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
            for (const other of boxes)
                if (other.block !== block && across(other.box) > 1 && down(other.box) > 0.35 * size)
                    faults.push(`overlap: ${text} / ${other.text}`);
            boxes.push({box, block, text});
        }
    }
    return faults;
})"""


def faults(page):
    """What is wrong with the text of the charts and cards in a page's markup."""
    return page.locator("svg.marks, .drawn, .card").evaluate_all(_FAULTS, SMALLEST)


def report_faults(page):
    """The same for a report, whose pictures are opened one by one at the size that they have in it."""
    found = faults(page)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append("the report is wider than the window")
    page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    pictures = page.evaluate("[...document.images].map(image => [image.currentSrc, image.width])")
    viewer = page.context.new_page()
    for source, width in pictures:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        viewer.set_content(f"<style>svg {{ width: {width}px; height: auto }}</style>{svg}")
        found += faults(viewer)
    viewer.close()
    return found
