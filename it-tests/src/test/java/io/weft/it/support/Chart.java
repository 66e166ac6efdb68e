package io.weft.it.support;

import static java.util.stream.Collectors.joining;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.commons.text.StringEscapeUtils;

/** One bar for each figure with a baseline and a target, from level with it, on a log scale. */
final class Chart {
  private static final int WIDTH = 960;
  private static final int LEFT = 430;
  private static final int RIGHT = 790;
  private static final int TOP = 64;
  private static final int ROW_HEIGHT = 38;

  /** A cost of nothing has no place on the scale. */
  private static final double MAX_DECADES = 3;

  /** It has a background of its own, since a page's theme need not be the browser's. */
  static final String STYLE =
      """
      text { font: 13px sans-serif; fill: #1f2328 }
      .note { font-size: 11px; fill: #59636e }
      .paper { fill: #fff } .grid { stroke: #d1d9e0 } .target { stroke: #1f2328; stroke-width: 3 }
      .met { fill: #2f81d6 } .missed { fill: #d9822b }
      @media (prefers-color-scheme: dark) {
        text { fill: #f0f6fc } .note { fill: #9198a1 }
        .paper { fill: #0d1117 } .grid { stroke: #3d444d } .target { stroke: #f0f6fc }
      }
      """;

  private final List<Figure> rows;
  private final int firstDecade;
  private final int lastDecade;

  Chart(List<Figure> figures) {
    rows = figures.stream().filter(each -> each.rival() != null && each.hasTarget()).toList();
    DoubleSummaryStatistics reach =
        rows.stream()
            .flatMapToDouble(each -> DoubleStream.of(each.ratio(), each.ratioAtTarget()))
            .map(Chart::decades)
            .summaryStatistics();
    firstDecade = (int) Math.floor(Math.min(0, reach.getMin()));
    lastDecade = (int) Math.ceil(Math.max(1, reach.getMax()));
  }

  String svg() {
    int bottom = TOP + rows.size() * ROW_HEIGHT;
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img">
        <style>
        %3$s</style>
        <rect class="paper" width="100%%" height="100%%" rx="6"/>
        <text x="16" y="26">How many times as good as its baseline Weft is, on a log scale. The upright mark is the target.</text>
        %4$s%5$s</svg>
        """
        .formatted(
            WIDTH,
            bottom + 12,
            STYLE,
            IntStream.rangeClosed(firstDecade, lastDecade)
                .mapToObj(decade -> gridLine(Math.pow(10, decade), bottom))
                .collect(joining()),
            IntStream.range(0, rows.size()).mapToObj(this::row).collect(joining()));
  }

  private String gridLine(double ratio, int bottom) {
    return """
        <path class="grid" d="M%1$d %2$dV%3$d"/>
        <text class="note" x="%1$d" y="%4$d" text-anchor="middle">%5$sx</text>
        """
        .formatted(x(ratio), TOP - 4, bottom, TOP - 10, Figure.number(ratio));
  }

  private String row(int index) {
    Figure figure = rows.get(index);
    return """
        <g transform="translate(0 %d)">
          <text x="16" y="15">%s</text>
          <text class="note" x="16" y="29">against %s</text>
          <rect class="%s" x="%d" y="9" width="%d" height="18"/>
          <path class="target" d="M%d 4v28"/>
          <text x="%8$d" y="15">%9$s</text>
          <text class="note" x="%8$d" y="29">%10$s</text>
        </g>
        """
        .formatted(
            TOP + index * ROW_HEIGHT,
            escape(figure.name()),
            escape(figure.rival()),
            figure.verdict(),
            Math.min(x(1), x(figure.ratio())),
            Math.abs(x(figure.ratio()) - x(1)),
            x(figure.ratioAtTarget()),
            RIGHT + 16,
            escape(figure.describeRatio()),
            escape(figure.verdict() + ": " + figure.describeTarget()));
  }

  private long x(double ratio) {
    return LEFT
        + Math.round((RIGHT - LEFT) * (decades(ratio) - firstDecade) / (lastDecade - firstDecade));
  }

  private static double decades(double ratio) {
    return Math.max(-MAX_DECADES, Math.min(MAX_DECADES, Math.log10(ratio)));
  }

  private static String escape(String text) {
    return StringEscapeUtils.escapeXml10(text);
  }
}
