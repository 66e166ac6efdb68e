package io.weft.protocol.bus;

import io.weft.protocol.Blob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link DataRequest}, sent once the call's effect is in the journal.
 *
 * @param number the request's number
 * @param applied whether the call's condition held
 * @param count a map's size, or a counter's new value
 * @param values the value that the key had, if any, or a map's keys and values in alternation
 * @param refusal why the call was refused, or null
 */
public record DataAnswer(
    long number, boolean applied, long count, List<Blob> values, @Nullable String refusal) {
  public static DataAnswer of(long number, boolean applied, long count, List<Blob> values) {
    return new DataAnswer(number, applied, count, values, null);
  }

  public static DataAnswer done(long number) {
    return of(number, true, 0, List.of());
  }

  public static DataAnswer refused(long number, String reason) {
    return new DataAnswer(number, false, 0, List.of(), reason);
  }
}
