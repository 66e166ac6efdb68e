package io.weft.protocol.report;

import io.weft.api.AppId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a submit would do.
 *
 * @param id the live app that it would update, or null if it would make a new app
 * @param user who would own the app
 * @param changed false if the app already matches the spec
 * @param changes a line for each setting that would change, without any secret's value
 * @param replaced the services whose instances would be replaced
 * @param canaries by service, the canaries that would run. If it has any, {@code replaced} waits
 *     for a promotion.
 * @param missingUploads the hashes of the files that would have to be uploaded first
 * @param notes as {@link SubmitReport#notes}
 */
public record DryRunReport(
    @Nullable AppId id,
    String name,
    String user,
    @Nullable String group,
    String queue,
    boolean changed,
    List<String> changes,
    List<String> replaced,
    Map<String, Integer> canaries,
    List<String> missingUploads,
    List<String> notes) {
  public DryRunReport withMissingUploads(List<String> hashes) {
    return new DryRunReport(
        id, name, user, group, queue, changed, changes, replaced, canaries, hashes, notes);
  }
}
