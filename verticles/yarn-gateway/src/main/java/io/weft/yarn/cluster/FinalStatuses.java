package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppState;
import io.weft.api.Outcome;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the final status that an AM reports as the outcome of its Weft app, and decodes it again.
 * Nothing but the outcome is stored, so the status is part of the outcome's message.
 */
public final class FinalStatuses {
  private static final Pattern UNSUCCESSFUL =
      Pattern.compile(
          "its master reported (FAILED|KILLED|ENDED|UNDEFINED)(?:: (.*))?", Pattern.DOTALL);

  private FinalStatuses() {}

  public static Outcome of(@Nullable FinalApplicationStatus status, @Nullable String diagnostics) {
    String said = requireNonNullElse(diagnostics, "").strip();
    return status == FinalApplicationStatus.SUCCEEDED
        ? Outcome.succeeded(said)
        : Outcome.failed(
            1,
            "its master reported "
                + requireNonNullElse(status, FinalApplicationStatus.UNDEFINED)
                + (said.isEmpty() ? "" : ": " + said));
  }

  /** Whether the outcome came from an AM that unregistered, and not from a kill or a crash. */
  static boolean isReportedByMaster(Outcome outcome) {
    return outcome.state() == AppState.SUCCEEDED
        || UNSUCCESSFUL.matcher(outcome.message()).matches();
  }

  static FinalApplicationStatus statusOf(Outcome outcome) {
    Matcher said = UNSUCCESSFUL.matcher(outcome.message());
    if (outcome.state() == AppState.SUCCEEDED || !said.matches()) {
      return FinalApplicationStatus.SUCCEEDED;
    }
    return said.group(1).equals("UNDEFINED")
        ? FinalApplicationStatus.ENDED
        : FinalApplicationStatus.valueOf(said.group(1));
  }

  static String diagnosticsOf(Outcome outcome) {
    Matcher said = UNSUCCESSFUL.matcher(outcome.message());
    return outcome.state() != AppState.SUCCEEDED && said.matches()
        ? requireNonNullElse(said.group(2), "")
        : outcome.message();
  }
}
