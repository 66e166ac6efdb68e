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
 * An app. Listings of apps leave {@code containers}, {@code failures} and {@code figures} out.
 *
 * @param master {@code batch}, {@code service}, {@code custom}, {@code external} or {@code yarn}
 * @param figures the recent figures of a live app's services, on the first page of its status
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
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RolloutReport rollout,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable AppProgress progress,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<FailureReport> failures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<ServiceFigures> figures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<ContainerReport> containers,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ContainerId nextContainers) {
  /** How an app's message begins while its tasks' outputs cannot be stored. */
  public static final String WAITING_TO_STORE = "waiting to store";

  public boolean waitsToStore() {
    return message.startsWith(WAITING_TO_STORE);
  }

  /**
   * {@code total} counts the spec's tasks or instances. The others count containers, so each retry
   * counts too.
   */
  public record TaskCounts(long total, long waiting, long live, long succeeded, long failed) {}

  public AppReport withDetails(
      @Nullable List<FailureReport> summary,
      @Nullable List<ServiceFigures> recent,
      List<ContainerReport> page,
      @Nullable ContainerId next) {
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
        rollout,
        progress,
        summary,
        recent,
        page,
        next);
  }

  /** Whether this is the cluster's own app, whose containers are the proxies. */
  public boolean isProxy() {
    return master.equals("proxy");
  }
}
