package io.weft.examples;

import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;

/**
 * Counts primes in two stages of tasks. This class is a whole master: its app survives the death of
 * the master, a takeover, lost nodes and preemption.
 */
public final class CountPrimes extends MasterVerticle {
  private static final Resources SIZE = Resources.of(64 * Sizes.MIB, 0.5);
  private static final int RETRIES = 2;

  @Override
  protected void onStart(Attempt attempt) {
    Launch count =
        command(
                "sh",
                "-c",
                "seq $((WEFT_INDEX + 2)) $WEFT_COUNT $LIMIT | factor | awk 'NF == 2' >primes")
            .withEnv("LIMIT", config().getLong("limit").toString())
            .withOutputs("primes");
    Launch sum =
        command("sh", "-c", "cat inputs/count/*/primes | wc -l | tee total")
            .withInputs("count")
            .withOutputs("total");

    report(0, "counting");
    finishWhen(
        run(Ask.of("count", config().getInteger("parts"), SIZE, count), RETRIES)
            .onSuccess(counted -> report(0.9, "adding up"))
            .compose(counted -> run(Ask.of("sum", 1, SIZE, sum), RETRIES)));
  }
}
