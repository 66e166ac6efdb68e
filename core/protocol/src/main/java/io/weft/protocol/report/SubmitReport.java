package io.weft.protocol.report;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import java.util.List;

/**
 * The app that a submit made or changed. A submit that repeats an idempotency key gets the result
 * of the key's first use.
 *
 * @param id the app
 * @param revision the revision to wait for
 * @param version the version that this revision runs
 * @param changed false if the app already matched the request
 * @param changes a line for each setting of a live app that changed, without any secret's value.
 *     For a rerun, a line for each group that runs again.
 * @param notes what the user may not expect, such as that a tag stays pinned
 */
public record SubmitReport(
    AppId id,
    int revision,
    int version,
    boolean changed,
    List<String> changes,
    List<String> notes) {
  public SubmitReport {
    changes = List.copyOf(requireNonNullElse(changes, List.of())); // Version 1 stored none.
    notes = List.copyOf(requireNonNullElse(notes, List.of()));
  }

  /** Makes a report that lists no changes. */
  public SubmitReport(AppId id, int revision, int version, boolean changed) {
    this(id, revision, version, changed, List.of());
  }

  /** Makes a report without notes. */
  public SubmitReport(AppId id, int revision, int version, boolean changed, List<String> changes) {
    this(id, revision, version, changed, changes, List.of());
  }

  public SubmitReport withNotes(List<String> lines) {
    return new SubmitReport(id, revision, version, changed, changes, lines);
  }
}
