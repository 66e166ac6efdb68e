package io.weft.journal.membership;

import static java.util.stream.Collectors.joining;

import io.weft.api.Refusal;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.protocol.FeatureLevel;
import java.util.List;
import java.util.stream.Stream;

/**
 * A member's removal that the group can afford.
 *
 * @param ids the member's ids, which are two while its disk is being replaced; empty if its removal
 *     is in the journal already
 * @param remaining the names of the voters that stay
 * @param featureLevel the highest level that all the other members have
 */
public record Removal(List<String> ids, List<String> remaining, int featureLevel) {
  /**
   * Checks a removal as the leader sees the group, and refuses one that would stop the cluster.
   *
   * @param removed the ids whose removal is in the journal, whether or not they have left yet
   */
  public static Removal of(
      String name, List<Voter> voters, List<String> removed, PeerTable peerTable) {
    // A daemon that waits in vain to be admitted is listed too, and so can be removed too.
    List<String> ids =
        Stream.concat(
                voters.stream().filter(voter -> voter.name().equals(name)).map(Voter::id),
                peerTable.helloFrom(name).map(Hello::id).stream())
            .distinct()
            .filter(id -> !removed.contains(id))
            .toList();
    List<Voter> rest =
        voters.stream()
            .filter(voter -> !voter.name().equals(name) && !removed.contains(voter.id()))
            .toList();
    if (!ids.isEmpty()) {
      requireViable(name, rest, peerTable);
    } else if (removed.stream().map(Voter::nameIn).noneMatch(name::equals)) {
      throw Refusal.notFound(
          "there is no ResourceManager '" + name + "'; 'weft cluster' lists them");
    }
    return new Removal(
        ids,
        rest.stream().filter(Voter::voting).map(Voter::name).toList(),
        rest.stream()
            .map(voter -> peerTable.info(voter.name()))
            .mapToInt(info -> info == null ? FeatureLevel.FIRST : info.version().featureLevel())
            .min()
            .orElse(FeatureLevel.FIRST));
  }

  private static void requireViable(String name, List<Voter> rest, PeerTable peerTable) {
    List<Voter> voting = rest.stream().filter(Voter::voting).toList();
    if (voting.isEmpty()) {
      throw conflict(name + " is the last voter; add other ResourceManagers first");
    }
    if (!Voter.isQuorum(voting, Voter::reachable)) {
      throw conflict(
          "without %s, no majority would be in touch; first start or remove what does not answer: %s"
              .formatted(
                  name,
                  voting.stream()
                      .filter(voter -> !voter.reachable())
                      .map(Voter::name)
                      .collect(joining(", "))));
    }
    if (voting.stream()
        .filter(Voter::reachable)
        .flatMap(voter -> peerTable.helloFrom(voter.name()).stream())
        .allMatch(hello -> hello.info().witness())) {
      throw conflict(
          "without "
              + name
              + ", only witnesses would be up, and a witness never schedules; start another ResourceManager first");
    }
  }

  private static Refusal conflict(String message) {
    return new Refusal(Refusal.Kind.CONFLICT, message);
  }
}
