package io.weft.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.protocol.Blob;
import io.weft.protocol.Problem;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterCheckpoint;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A master on a real context, with the test in the place of its NodeManager. */
@ExtendWith(VertxExtension.class)
class MasterVerticleTest {
  private static final AppSpec SPEC =
      AppSpec.ofTasks(
          "job", List.of(TaskSpec.of("t", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true"))));

  private final List<String> received = new CopyOnWriteArrayList<>();
  private final MasterChannel channel =
      new MasterChannel(() -> 0, false, failure -> received.add("failed: " + failure.getMessage()));

  /** Asks once, saves a checkpoint after each exit, and throws at an exit with a code. */
  private final class Master extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      received.add("start from " + attempt.checkpoint().orElseThrow());
      ask(Ask.of("t", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true")))
          .onComplete(
              done -> received.add("granted"),
              cause -> received.add("refused: " + cause.getMessage()));
    }

    @Override
    protected void onExit(Container container, Exit exit) {
      if (!exit.succeeded()) {
        throw new IllegalStateException("a bug");
      }
      if (container.id().number() >= 100) {
        super.onExit(container, exit);
        return;
      }
      received.add("exit " + container.id());
      checkpoint(Buffer.buffer(container.id().toString()));
    }
  }

  @BeforeEach
  void deploy(Vertx vertx, VertxTestContext test) {
    vertx.deployVerticle(channel.host(new Master())).onComplete(test.succeedingThenComplete());
  }

  @Test
  void aNewConnectionRepeatsUnansweredCallsButNoExit() {
    connect();
    channel.deliver(registered(ended(1, 0)));
    channel.deliver(new MasterEvent.Answered(2, null, null));
    List<String> calls = connect();
    channel.deliver(new MasterEvent.Exited(ended(2, 0)));
    channel.deliver(registered(ended(1, 0), ended(2, 0)));
    channel.deliver(new MasterEvent.Exited(ended(3, 0)));
    channel.deliver(new MasterEvent.Answered(1, null, null));

    await()
        .untilAsserted(
            () ->
                assertThat(received)
                    .containsExactly(
                        "start from saved", "exit c-1-1", "exit c-1-2", "exit c-1-3", "granted"));
    assertThat(calls).containsExactly("0 Register", "1 AddGroupAsk", "3 covers 12", "4 covers 13");
  }

  @Test
  void aRefusedCheckpointDoesNotUndoALaterOne() {
    List<String> saved = new CopyOnWriteArrayList<>();
    channel.connect(
        (number, call) -> {
          if (call instanceof MasterCall.SaveCheckpoint save) {
            saved.add(new String(MasterCheckpoint.of(save.data()).state().bytes(), UTF_8));
          }
        });
    channel.deliver(registered(ended(1, 0), ended(2, 0)));
    channel.deliver(new MasterEvent.Answered(2, Problem.of(Refusal.invalid("too large")), null));
    channel.deliver(new MasterEvent.Answered(3, null, null));
    // The master leaves these exits to its base class, which saves again after every 200.
    LongStream.range(100, 300).forEach(n -> channel.deliver(new MasterEvent.Exited(ended(n, 0))));

    await().untilAsserted(() -> assertThat(saved).containsExactly("c-1-1", "c-1-2", "c-1-2"));
  }

  @Test
  void aRefusalFailsTheCallsFuture() {
    connect();
    channel.deliver(registered());
    channel.deliver(new MasterEvent.Answered(1, Problem.of(Refusal.invalid("too large")), null));
    await().untilAsserted(() -> assertThat(received).endsWith("refused: too large"));
  }

  @Test
  void aHandlerThatThrowsFailsTheAttemptAndGetsNoMoreEvents(Vertx vertx, VertxTestContext test) {
    connect();
    channel.deliver(registered(ended(1, 1)));
    channel.deliver(new MasterEvent.Exited(ended(2, 0)));
    // Undeploying runs on the master's context, after all that was delivered.
    vertx
        .undeploy(vertx.deploymentIDs().iterator().next())
        .onComplete(
            test.succeeding(
                gone ->
                    test.verify(
                        () -> {
                          assertThat(received).containsExactly("start from saved", "failed: a bug");
                          test.completeNow();
                        })));
  }

  private List<String> connect() {
    List<String> calls = new CopyOnWriteArrayList<>();
    channel.connect(
        (number, call) ->
            calls.add(
                number
                    + " "
                    + (call instanceof MasterCall.SaveCheckpoint save
                        ? "covers " + save.exitsCovered()
                        : call.getClass().getSimpleName())));
    return calls;
  }

  private static MasterEvent registered(Container... exits) {
    return new MasterEvent.Registered(
        new AppId(1),
        new MasterEvent.Revised(new Revision(1, 1, Map.of(), SPEC), 0, null, false),
        2,
        new MasterCheckpoint(new Blob("saved".getBytes(UTF_8)), Map.of()).toBlob(),
        10,
        List.of(exits),
        List.of(),
        Map.of(),
        new MasterEvent.Draining(List.of()),
        List.of(),
        List.of(),
        Map.of());
  }

  private static Container ended(long number, int code) {
    return new Container(
        new ContainerId(1, number),
        new AppId(1),
        "a",
        TaskSpec.DEFAULT_SIZE,
        "t",
        new Task("t", 0, 1, 1),
        1L,
        null,
        false,
        null,
        0,
        1L,
        Exit.of(ExitCause.EXITED, code, ""));
  }
}
