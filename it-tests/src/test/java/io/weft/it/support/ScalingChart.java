package io.weft.it.support;

import java.util.List;
import java.util.function.ToIntFunction;

/** Draws a service's load and its ready instances over time, both in instances. */
public record ScalingChart(List<Point> points) {
  private static final int WIDTH = 760;
  private static final int LEFT = 44;
  private static final int RIGHT = 744;
  private static final int TOP = 44;
  private static final int BOTTOM = 264;
  private static final int SECONDS_PER_LABEL = 30;
  private static final int INSTANCES_PER_LINE = 5;

  /** {@code load} is in multiples of one instance's capacity. */
  public record Point(double seconds, int load, int ready) {}

  public String svg() {
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="292" viewBox="0 0 %1$d 292" role="img">
        <style>
        %2$s.load { fill: #d9822b; opacity: 0.4 } .ready { fill: none; stroke: #2f81d6; stroke-width: 2.5 }
        </style>
        <rect class="paper" width="100%%" height="100%%" rx="6"/>
        <path class="ready" d="M44 21h20"/><text x="70" y="26">Ready instances</text>
        <path class="load" d="M200 14h20v14h-20z"/><text x="226" y="26">Load, in multiples of one instance's capacity</text>
        %3$s<path class="load" d="%4$sV%5$dz"/>
        <path class="ready" d="%6$s"/>
        </svg>
        """
        .formatted(WIDTH, Chart.STYLE, axes(), stairs(Point::load), BOTTOM, stairs(Point::ready));
  }

  private String axes() {
    StringBuilder axes = new StringBuilder();
    for (int count = 0; count <= highest(); count += INSTANCES_PER_LINE) {
      axes.append(
          "<path class=\"grid\" d=\"M%d %dH%d\"/><text class=\"note\" x=\"%d\" y=\"%d\" text-anchor=\"end\">%d</text>\n"
              .formatted(LEFT, y(count), RIGHT, LEFT - 8, y(count) + 4, count));
    }
    for (int second = 0; second <= lastSecond(); second += SECONDS_PER_LABEL) {
      axes.append(
          "<text class=\"note\" x=\"%d\" y=\"%d\" text-anchor=\"middle\">%d s</text>\n"
              .formatted(x(second), BOTTOM + 18, second));
    }
    return axes.toString();
  }

  private String stairs(ToIntFunction<Point> value) {
    StringBuilder path = new StringBuilder("M" + LEFT + " " + BOTTOM);
    int last = 0;
    for (Point point : points) {
      if (value.applyAsInt(point) != last) {
        last = value.applyAsInt(point);
        path.append("H").append(x(point.seconds())).append("V").append(y(last));
      }
    }
    return path + "H" + RIGHT;
  }

  private double lastSecond() {
    return points.get(points.size() - 1).seconds();
  }

  private int highest() {
    return points.stream()
        .mapToInt(point -> Math.max(point.load(), point.ready()))
        .max()
        .orElseThrow();
  }

  private long x(double seconds) {
    return LEFT + Math.round((RIGHT - LEFT) * seconds / lastSecond());
  }

  private int y(int count) {
    return BOTTOM - (BOTTOM - TOP) * count / highest();
  }
}
