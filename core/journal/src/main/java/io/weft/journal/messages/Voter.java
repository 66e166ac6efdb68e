package io.weft.journal.messages;

import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A voter of the group, or a learner that is to become one, as one member sees it.
 *
 * @param id the member's name and a random id of its disk. A member that has lost its disk gets a
 *     new id, because it has forgotten how it voted.
 * @param voting false for a learner, which has yet to catch up
 * @param reachable whether the member has answered within the timeout
 * @param lag how many committed appends it lacks, if that is known
 */
public record Voter(String id, boolean voting, boolean reachable, @Nullable Long lag) {
  public static String newId(String name, Random random) {
    return name + "/" + HexFormat.of().toHexDigits(random.nextLong());
  }

  public static String nameIn(String id) {
    return id.substring(0, id.contains("/") ? id.indexOf('/') : id.length());
  }

  public String name() {
    return nameIn(id);
  }

  public boolean canVote() {
    return voting && reachable;
  }

  /** Whether the voting members that pass {@code counted} are a majority of all voting members. */
  public static boolean isQuorum(List<Voter> voters, Predicate<Voter> counted) {
    return 2 * voters.stream().filter(Voter::voting).filter(counted).count() > countVoting(voters);
  }

  public static int countVoting(List<Voter> voters) {
    return (int) voters.stream().filter(Voter::voting).count();
  }

  /** A member and the learner that is to replace it count as one. */
  public static int countNames(List<Voter> voters) {
    return (int) voters.stream().map(Voter::name).distinct().count();
  }
}
