package io.weft.cli.terminal;

import io.weft.api.Sizes;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceFigures.Rates;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Formats the recent figures of services. A figure that is not known shows as a dash. */
final class FigureListings {
  private static final MathContext TWO_DIGITS = new MathContext(2);

  private FigureListings() {}

  static Table of(List<ServiceFigures> figures) {
    Table table =
        new Table(
            "SERVICE",
            "VERSION",
            "READY",
            "REQ/S",
            "ERRORS",
            "P50",
            "P99",
            "MSG/S",
            "MSG-ERRORS",
            "MSG-P99",
            "IN-FLIGHT",
            "CPUS",
            "MEMORY");
    for (ServiceFigures each : figures) {
      Optional<Rates> http = Optional.ofNullable(each.http());
      Optional<Rates> bus = Optional.ofNullable(each.bus());
      Optional<Load> used = Optional.ofNullable(each.used());
      table.row(
          each.service(),
          each.version() == null ? "none" : each.version(),
          each.version() == null ? null : each.ready(),
          cell(http.map(Rates::perSecond), FigureListings::number),
          cell(http.map(Rates::errorShare), FigureListings::percent),
          cell(http.map(Rates::p50Millis), FigureListings::time),
          cell(http.map(Rates::p99Millis), FigureListings::time),
          cell(bus.map(Rates::perSecond), FigureListings::number),
          cell(bus.map(Rates::errorShare), FigureListings::percent),
          cell(bus.map(Rates::p99Millis), FigureListings::time),
          cell(Optional.ofNullable(each.inFlight()), FigureListings::number),
          cell(used, load -> number(load.milliCpus() / 1000.0)),
          cell(used, load -> Sizes.format(load.memoryBytes())));
    }
    return table;
  }

  private static <T> String cell(Optional<T> figure, Function<T, String> format) {
    return figure.map(format).orElse("");
  }

  /** Keeps two digits of a small number, so that a rare error does not show as none. */
  private static String number(double value) {
    return value >= 10
        ? Long.toString(Math.round(value))
        : BigDecimal.valueOf(value).round(TWO_DIGITS).stripTrailingZeros().toPlainString();
  }

  private static String percent(double share) {
    return number(100 * share) + "%";
  }

  private static String time(double millis) {
    return millis < 1000 ? number(millis) + "ms" : number(millis / 1000) + "s";
  }
}
