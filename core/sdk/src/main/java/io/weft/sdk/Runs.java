package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.protocol.master.MasterCall;
import io.weft.sdk.internal.MasterCheckpoint;
import io.weft.sdk.internal.MasterSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link MasterVerticle#run}: retries an ask's tasks until all have succeeded. The same
 * exits always give the same asks and results, so a new master recovers by repeating its runs.
 */
final class Runs {
  private static final String PREFIX = "run/";

  /** Keeps a task that crashes its node from crashing every node of the cluster in turn. */
  private static final int MAX_ATTEMPTS = 1000;

  private final Map<String, Run> byKey = new TreeMap<>();
  private final MasterSession session;

  Runs(MasterSession session, Map<String, MasterCheckpoint.Run> saved) {
    this.session = session;
    saved.forEach((key, run) -> byKey.put(key, new Run(key, run)));
  }

  Future<Void> start(Ask ask, int retries) {
    if (ask.key().contains("/")) {
      throw new IllegalArgumentException(
          "the key of a run has no slash, unlike '" + ask.key() + "'");
    }
    return runFor(ask.key()).start(ask, retries);
  }

  void onChange(Container container) {
    runOf(container).ifPresent(run -> run.onChange(container));
  }

  void onExit(Container container) {
    runOf(container).ifPresent(run -> run.onExit(container));
  }

  Map<String, MasterCheckpoint.Run> save() {
    Map<String, MasterCheckpoint.Run> saved = new TreeMap<>();
    byKey.forEach(
        (key, run) ->
            saved.put(
                key,
                new MasterCheckpoint.Run(
                    run.succeeded, run.failures, run.unanswered, run.failure)));
    return saved;
  }

  private Optional<Run> runOf(Container container) {
    return Optional.ofNullable(container.ask())
        .filter(key -> key.startsWith(PREFIX))
        .map(key -> runFor(key.split("/", -1)[1]));
  }

  private Run runFor(String key) {
    return byKey.computeIfAbsent(
        key, first -> new Run(key, new MasterCheckpoint.Run(0, Map.of(), List.of(), null)));
  }

  private final class Run {
    final Map<Integer, Integer> failures;
    final List<Container> unanswered;
    int succeeded;
    @Nullable Outcome failure;

    private final Promise<Void> done = Promise.promise();
    private final Set<ContainerId> live = new TreeSet<>();
    private final String key;
    private @Nullable Ask ask;
    private int retries;

    Run(String key, MasterCheckpoint.Run saved) {
      this.key = PREFIX + key;
      this.succeeded = saved.succeeded();
      this.failures = new TreeMap<>(saved.failures());
      this.unanswered = new ArrayList<>(saved.unanswered());
      this.failure = saved.failure();
    }

    Future<Void> start(Ask wanted, int allowed) {
      if (ask != null && !ask.equals(wanted)) {
        throw new IllegalArgumentException(
            "the key '" + wanted.key() + "' already names another run");
      }
      if (ask == null) {
        ask = wanted;
        retries = allowed;
        send(
            new Ask(
                key,
                wanted.count(),
                wanted.resources(),
                wanted.priority(),
                wanted.launch(),
                wanted.firstTask(),
                wanted.placement()));
        reconcile();
      }
      return done.future();
    }

    void onChange(Container container) {
      if (live.add(container.id()) && failure != null) {
        session.call(new MasterCall.StopContainer(container.id()));
      }
    }

    void onExit(Container container) {
      live.remove(container.id());
      if (requireNonNull(container.exit()).succeeded()) {
        succeeded++;
        failures.remove(requireNonNull(container.task()).index());
      } else if (failure == null) {
        unanswered.add(container);
      }
      reconcile();
    }

    private void reconcile() {
      if (ask == null) {
        return;
      }
      while (!unanswered.isEmpty() && failure == null) {
        retryOrFail(ask, unanswered.remove(0));
      }
      if (failure != null) {
        fail(failure);
      } else if (succeeded >= ask.count()) {
        done.tryComplete();
      }
    }

    private void retryOrFail(Ask first, Container ended) {
      Task task = requireNonNull(ended.task());
      Exit exit = requireNonNull(ended.exit());
      boolean ownFault = !exit.isClustersDoing();
      if (first.placement().gang()
          || task.attempt() >= MAX_ATTEMPTS
          || (ownFault && failures.merge(task.index(), 1, Integer::sum) > retries)) {
        failure =
            Outcome.failed(
                exit.failureCode(),
                task
                    + " "
                    + exit.message()
                    + (task.attempt() > 1 ? " on attempt " + task.attempt() : ""));
        return;
      }
      Task next = task.nextAttempt();
      Duration backoff =
          ownFault
              ? TaskRules.DEFAULT.pauseBefore(failures.getOrDefault(task.index(), 0))
              : Duration.ZERO;
      sendRerun(
          new Ask(
                  key + "/" + next.index() + "/" + next.attempt(),
                  1,
                  first.resources(),
                  first.priority(),
                  first.launch(),
                  next,
                  ownFault ? first.placement().avoiding(ended.node()) : first.placement())
              .withPauseAfter(ended, backoff));
    }

    /**
     * Ignores a conflict: an earlier master has then asked for this attempt on other terms, and
     * that ask serves as well.
     */
    private void sendRerun(Ask rerun) {
      session
          .call(new MasterCall.AddAsk(rerun))
          .onFailure(
              cause -> {
                if (((Refusal) cause).kind() != Refusal.Kind.CONFLICT) {
                  onRefusal(cause);
                }
              });
    }

    private void send(Ask next) {
      session.call(new MasterCall.AddAsk(next)).onFailure(this::onRefusal);
    }

    private void onRefusal(Throwable refusal) {
      fail(Outcome.failed(1, String.valueOf(refusal.getMessage())));
    }

    private void fail(Outcome outcome) {
      failure = outcome;
      if (done.tryFail(new TaskFailure(outcome.exitCode(), outcome.message()))) {
        session.call(new MasterCall.CancelAsk(key));
        live.forEach(container -> session.call(new MasterCall.StopContainer(container)));
      }
    }
  }
}
