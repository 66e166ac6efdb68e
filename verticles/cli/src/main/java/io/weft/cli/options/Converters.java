package io.weft.cli.options;

import io.weft.api.Durations;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import java.time.Duration;
import java.util.function.Function;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Converters that give sizes, cpus and times the same syntax in options as in a spec. */
public final class Converters {
  private Converters() {}

  public static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return parse(text, Sizes::parse);
    }
  }

  public static final class Cpus implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      return parse(text, Resources::parseCpus);
    }
  }

  public static final class Time implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return parse(text, Durations::parse);
    }
  }

  /** Picocli shows only this kind of exception without its class's name. */
  private static <T> T parse(String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
