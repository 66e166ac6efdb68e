package io.weft.journal.messages;

import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A place in the group, as one member sees it.
 *
 * @param id the holder's name and a mark of its disk. One that has lost its disk must not vote as
 *     if it remembered.
 * @param voting false until the holder has caught up
 * @param inTouch whether the holder has answered lately
 * @param lag how many committed appends it lacks, if that is known
 */
public record Voter(String id, boolean voting, boolean inTouch, @Nullable Long lag) {
  public static String newId(String name, Random random) {
    return name + "/" + HexFormat.of().toHexDigits(random.nextLong());
  }

  public static String nameIn(String id) {
    return id.substring(0, id.contains("/") ? id.indexOf('/') : id.length());
  }

  public String name() {
    return nameIn(id);
  }

  public boolean votesNow() {
    return voting && inTouch;
  }

  public static boolean majorityOf(List<Voter> voters, Predicate<Voter> counted) {
    return 2 * voters.stream().filter(Voter::voting).filter(counted).count() > votes(voters);
  }

  public static int votes(List<Voter> voters) {
    return (int) voters.stream().filter(Voter::voting).count();
  }
}
