package io.weft.engine.canary;

import java.util.List;
import java.util.Optional;

/**
 * Tells whether a canary fails clearly more often than the stable version, however often it is
 * asked. This is Page's CUSUM test, on the question of which version each error falls to.
 *
 * <p>Traffic is cut into rounds. If the versions are alike, a round's errors fall to them as its
 * requests did, whatever the rate of errors is at that time. So a burst that hits both is no
 * evidence. Each round adds to a score the logarithm of how much better a worse canary explains it.
 * The score never falls below zero, so a long good time earns no credit.
 */
final class ErrorComparison {
  /**
   * With independent errors, equal versions reach this score less than once in e^20 rounds, which
   * is 30 years.
   */
  private static final double VERDICT_SCORE = 20;

  /**
   * Errors come in clumps, and one version's report may lag behind the other's. So no round is
   * trusted for more than a quarter of a verdict.
   */
  private static final double MAX_ROUND_SCORE = VERDICT_SCORE / 4;

  /** Heavy traffic proves any difference. One below a percentage point is not worth a revert. */
  private static final double LEAST_DIFFERENCE = 0.01;

  /**
   * So long without an error of the canary, earlier ones are forgotten, and dilute no later
   * figures.
   */
  private static final int CLEAN_ROUNDS = 30;

  private static final int CLEAN_REQUESTS = 500;

  /** What each version has handled over the same time. */
  record Sample(ErrorCount canary, ErrorCount stable) {
    static final Sample NONE = new Sample(ErrorCount.NONE, ErrorCount.NONE);

    Sample plus(Sample other) {
      return new Sample(canary.plus(other.canary), stable.plus(other.stable));
    }

    Sample minus(Sample earlier) {
      return new Sample(canary.minus(earlier.canary), stable.minus(earlier.stable));
    }
  }

  /** The first notices a canary that is a little worse, and the second is quick on a bad one. */
  private final List<Score> scores = List.of(new Score(2), new Score(8));

  private Sample atRoundStart;
  private int cleanRounds;
  private long cleanRequests;

  /** Only what is handled beyond these totals counts. */
  ErrorComparison(Sample totals) {
    atRoundStart = totals;
  }

  /**
   * Ends a round, unless a version has had no request in it. Returns the evidence if the canary is
   * clearly worse.
   */
  Optional<Sample> endRound(Sample totals) {
    Sample round = totals.minus(atRoundStart);
    if (totals.canary().requests() == 0) {
      atRoundStart = totals; // The canary is still starting.
    }
    if (round.canary().requests() <= 0 || round.stable().requests() <= 0) {
      return Optional.empty();
    }
    atRoundStart = totals;
    boolean isClean = round.canary().errors() == 0;
    cleanRounds = isClean ? cleanRounds + 1 : 0;
    cleanRequests = isClean ? cleanRequests + round.canary().requests() : 0;
    if (cleanRounds >= CLEAN_ROUNDS && cleanRequests >= CLEAN_REQUESTS) {
      scores.forEach(Score::reset);
    }
    return scores.stream().flatMap(score -> score.add(round).stream()).findFirst();
  }

  /** The evidence that the canary fails so many times as often as the stable version. */
  private static final class Score {
    private final double times;
    private double score;

    /** The rounds since the score was last zero. */
    private Sample evidence = Sample.NONE;

    Score(double times) {
      this.times = times;
    }

    Optional<Sample> add(Sample round) {
      score += Math.min(MAX_ROUND_SCORE, logLikelihoodRatio(round));
      evidence = evidence.plus(round);
      boolean isProven = score >= VERDICT_SCORE;
      if (isProven && evidence.canary().rate() - evidence.stable().rate() >= LEAST_DIFFERENCE) {
        return Optional.of(evidence);
      }
      if (isProven || score <= 0) {
        reset();
      }
      return Optional.empty();
    }

    void reset() {
      score = 0;
      evidence = Sample.NONE;
    }

    private double logLikelihoodRatio(Sample round) {
      ErrorCount both = round.canary().plus(round.stable());
      double share = (double) round.canary().requests() / (double) both.requests();
      return (double) round.canary().errors() * StrictMath.log(times)
          - (double) both.errors() * StrictMath.log1p((times - 1) * share);
    }
  }
}
