package io.weft.protocol.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.api.AppId;
import io.weft.api.AppProgress;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An app. Listings of apps leave out the details, from {@code failures} on.
 *
 * @param master {@code batch}, {@code service}, {@code custom}, {@code external} or {@code yarn}
 * @param scheduledTime for a run of a schedule, the time for which it was due
 * @param figures the recent figures of a live app's services, on the first page of its status
 * @param timeLimits the limits of the groups that have one, on the first page
 * @param groups what became of each group of a job, on the first page
 * @param images the app's images with their digests, on the first page
 * @param nextContainers where the next page of containers begins, if there is one
 */
public record AppReport(
    AppId id,
    String name,
    String user,
    @Nullable String group,
    String queue,
    int priority,
    String master,
    AppState state,
    long submittedAtMillis,
    @Nullable Long finishedAtMillis,
    @Nullable Integer exitCode,
    String message,
    Resources allocated,
    TaskCounts tasks,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String scheduledTime,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RolloutReport rollout,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable AppProgress progress,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<FailureReport> failures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<ServiceFigures> figures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<ContainerReport> containers,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ContainerId nextContainers,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<TimeLimitReport> timeLimits,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<GroupReport> groups,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<ImageReport> images) {
  /** How an app's message begins while its tasks' outputs cannot be stored. */
  public static final String WAITING_TO_STORE = "waiting to store";

  public boolean waitsForImage() {
    return !state.isFinal() && message.startsWith(PullReport.PULLING);
  }

  public boolean waitsToStore() {
    return message.startsWith(WAITING_TO_STORE);
  }

  /**
   * {@code total} counts the spec's tasks or instances. The others count containers, so each retry
   * counts too.
   */
  public record TaskCounts(long total, long waiting, long live, long succeeded, long failed) {}

  /** What only the first page of an app's status has. */
  public record Details(
      @Nullable List<FailureReport> failures,
      @Nullable List<ServiceFigures> figures,
      @Nullable List<TimeLimitReport> timeLimits,
      @Nullable List<GroupReport> groups,
      @Nullable List<ImageReport> images) {
    public static final Details NONE = new Details(null, null, null, null, null);
  }

  public Details details() {
    return new Details(failures, figures, timeLimits, groups, images);
  }

  public AppReport withDetails(
      Details details, @Nullable List<ContainerReport> page, @Nullable ContainerId next) {
    return new AppReport(
        id,
        name,
        user,
        group,
        queue,
        priority,
        master,
        state,
        submittedAtMillis,
        finishedAtMillis,
        exitCode,
        message,
        allocated,
        tasks,
        scheduledTime,
        rollout,
        progress,
        details.failures(),
        details.figures(),
        page,
        next,
        details.timeLimits(),
        details.groups(),
        details.images());
  }

  /** Whether this is the cluster's own app, whose containers are the proxies. */
  public boolean isProxy() {
    return master.equals("proxy");
  }
}
