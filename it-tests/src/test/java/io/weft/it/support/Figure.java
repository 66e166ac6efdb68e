package io.weft.it.support;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.Locale;

/**
 * One row of the benchmarks' results. It compares medians, and a missed target fails no test.
 *
 * @param weft its samples
 * @param rival what the baseline is, or null without one
 * @param baseline its samples, or one published number
 * @param targetRatio the least {@link #ratio} that is aimed at, or null
 * @param targetValue the worst median that is aimed at, or null
 */
public record Figure(
    String name,
    String unit,
    boolean lowerIsBetter,
    double[] weft,
    String rival,
    double[] baseline,
    Double targetRatio,
    Double targetValue) {
  /** From so many samples on, the extremes say more about the machine than about the code. */
  static final int SAMPLES_FOR_QUARTILES = 20;

  /** A time or a size, of which less is better. */
  public static Figure cost(String name, String unit, double... weft) {
    return new Figure(name, unit, true, weft, null, null, null, null);
  }

  /** A throughput, of which more is better. */
  public static Figure rate(String name, String unit, double... weft) {
    return new Figure(name, unit, false, weft, null, null, null, null);
  }

  public Figure against(String other, double... samples) {
    return new Figure(name, unit, lowerIsBetter, weft, other, samples, targetRatio, targetValue);
  }

  /** Aims at being so many times as good as the baseline. Below 1, Weft may be the worse. */
  public Figure target(double ratio) {
    return new Figure(name, unit, lowerIsBetter, weft, rival, baseline, ratio, null);
  }

  /** Aims at a median in the figure's own unit, whatever the baseline is. */
  public Figure limit(double value) {
    return new Figure(name, unit, lowerIsBetter, weft, rival, baseline, null, value);
  }

  /** Prints it, and puts it into the table and the chart in the place of any with its name. */
  public void record() {
    System.out.println(this);
    new Figures(Figures.folderOfBuild()).add(this);
  }

  /** How many times as good as the baseline Weft is. */
  public double ratio() {
    return ratioOf(Timing.median(weft));
  }

  /** Empty without a target. */
  public String verdict() {
    if (!hasTarget()) {
      return "";
    }
    return meetsTarget() ? "met" : "missed";
  }

  @Override
  public String toString() {
    return name
        + ": "
        + describe(weft)
        + (rival == null ? "" : "; " + describeBaseline() + "; " + describeRatio())
        + (hasTarget() ? "; target " + describeTarget() + ", " + verdict() : "");
  }

  boolean hasTarget() {
    return targetRatio != null || targetValue != null;
  }

  boolean meetsTarget() {
    if (targetValue == null) {
      return ratio() >= targetRatio;
    }
    return lowerIsBetter ? Timing.median(weft) <= targetValue : Timing.median(weft) >= targetValue;
  }

  double ratioAtTarget() {
    return targetValue == null ? targetRatio : ratioOf(targetValue);
  }

  String describe(double[] samples) {
    String median = number(Timing.median(samples)) + " " + unit;
    if (samples.length == 1) {
      return median;
    }
    int cut = samples.length < SAMPLES_FOR_QUARTILES ? 0 : 25;
    return "%s (%s–%s, n=%d)"
        .formatted(
            median,
            number(Timing.percentile(samples, cut)),
            number(Timing.percentile(samples, 100 - cut)),
            samples.length);
  }

  String describeBaseline() {
    return rival == null ? "" : rival + ": " + describe(baseline);
  }

  String describeRatio() {
    return rival == null ? "" : inWords(ratio());
  }

  String describeTarget() {
    if (targetValue != null) {
      return (lowerIsBetter ? "at most " : "at least ") + number(targetValue) + " " + unit;
    }
    return targetRatio == null ? "" : inWords(targetRatio);
  }

  private double ratioOf(double value) {
    return lowerIsBetter ? Timing.median(baseline) / value : value / Timing.median(baseline);
  }

  private String inWords(double ratio) {
    if (ratio == 1) {
      return "level";
    }
    if (ratio > 1) {
      return number(ratio) + "x better";
    }
    return (lowerIsBetter ? number(1 / ratio) + "x" : number(100 * ratio) + "%") + " of it";
  }

  /** With three significant digits. */
  static String number(double value) {
    return NumberFormat.getInstance(Locale.US)
        .format(
            Double.isFinite(value) ? BigDecimal.valueOf(value).round(new MathContext(3)) : value);
  }
}
