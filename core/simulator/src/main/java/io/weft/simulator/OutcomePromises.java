package io.weft.simulator;

import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.engine.state.App;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Checks that a task is SUCCEEDED only if it ran to its own end, and FAILED only by its own doing.
 * It compares what the cluster reports of each task with what the task's process really did.
 */
final class OutcomePromises {
  private static final String PROMISE = "7: ";

  /** The exit codes of the processes that ended without being signalled. */
  private final Map<ContainerId, Integer> ownCodes = new HashMap<>();

  private final Set<ContainerId> withOutputs = new HashSet<>();
  private final Set<String> wholeUploads = new HashSet<>();
  private final Timeline time;
  private int uploads;

  OutcomePromises(Timeline time) {
    this.time = time;
  }

  /**
   * Notes a start. A container can start twice, if its host went down and forgot it before the
   * first start was reported.
   */
  void started(VirtualProcess process) {
    ownCodes.remove(process.grant.id());
    if (process.hasOutputs()) {
      withOutputs.add(process.grant.id());
    }
  }

  void ranToItsEnd(ContainerId id, int code) {
    ownCodes.put(id, code);
  }

  /**
   * Checks a node's verdict on an exit. A process that ended by itself must keep its result, unless
   * a reboot has put its outputs in doubt.
   */
  void judged(VirtualProcess process, Exit exit) {
    Integer code = ownCodes.get(process.grant.id());
    time.check(
        code == null
            || exit.cause() == ExitCause.EXITED
            || (code == 0 && process.evidence().outputsInDoubt()),
        () -> PROMISE + process.grant.id() + " ended by itself, and is said to be " + exit.cause());
  }

  /** Notes an upload of a process's outputs, and returns the blob's name. */
  String uploaded(VirtualProcess process) {
    String sha256 = String.format(Locale.ROOT, "%064x", ++uploads);
    if (!process.hasTornOutputs()) {
      wholeUploads.add(sha256);
    }
    return sha256;
  }

  /** Checks an app in the committed state. */
  void audit(App app) {
    boolean anyFailed = false;
    for (Container container : app.containers().all()) {
      Exit exit = container.exit();
      if (container.task() != null && exit != null && exit.cause() == ExitCause.EXITED) {
        audit(container.id(), exit);
        anyFailed |= !exit.succeeded();
      }
    }
    boolean isJob = app.spec().master() == null && !app.spec().hasServices();
    time.check(
        !isJob || app.state() != AppState.FAILED || anyFailed,
        () -> PROMISE + app.id() + " has FAILED, though none of its tasks did");
    app.spec().tasks().stream()
        .filter(group -> group.rules().when().followsFailure())
        .forEach(group -> auditCleanUp(app, group));
  }

  /** A clean-up runs if its {@code when} says so, and only once the groups before it are empty. */
  private void auditCleanUp(App app, TaskSpec cleanUp) {
    List<Container> own = containersOf(app, List.of(cleanUp.name()));
    boolean isDue =
        cleanUp.rules().when() == When.ALWAYS
            || app.spec().tasks().stream()
                .anyMatch(
                    each -> cleanUp.after().contains(each.name()) && JobPromises.mustFail(each));
    if (own.isEmpty()) {
      time.check(
          !isDue || !app.hasEnded() || app.state() == AppState.KILLED,
          () -> PROMISE + app.id() + " has ended without its clean-up");
      return;
    }
    time.check(isDue, () -> PROMISE + app.id() + " ran its clean-up, though nothing had failed");
    for (Container earlier : containersOf(app, cleanUp.after())) {
      Long endMillis = earlier.endedAtMillis();
      time.check(
          endMillis != null && endMillis <= own.get(0).grantedAtMillis(),
          () -> PROMISE + earlier.id() + " ran beside the clean-up of " + app.id());
    }
  }

  private static List<Container> containersOf(App app, List<String> groups) {
    return app.containers().all().stream()
        .filter(each -> each.task() != null && groups.contains(each.task().name()))
        .toList();
  }

  private void audit(ContainerId id, Exit exit) {
    time.check(
        Objects.equals(ownCodes.get(id), exit.code()),
        () -> PROMISE + id + " " + exit.message() + ", and did not run to its own end");
    time.check(
        !exit.succeeded() || !withOutputs.contains(id) || wholeUploads.contains(exit.saved()),
        () -> PROMISE + id + " has succeeded without the whole of its outputs");
  }
}
