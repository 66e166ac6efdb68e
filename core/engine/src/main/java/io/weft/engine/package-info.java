/**
 * The ResourceManager's state machine. Begin with {@link io.weft.engine.Engine}, which one thread
 * calls. Time is an input and I/O is a return value, so the same calls always give the same
 * results.
 *
 * <p>{@code Engine} passes each call on to one of these packages. Each package uses only those
 * above it.
 *
 * <ul>
 *   <li>{@link io.weft.engine.state}: the durable state, and the journal entries that change it
 *   <li>{@link io.weft.engine.scheduling}: which app gets a container next, on which node, and what
 *       is preempted
 *   <li>{@link io.weft.engine.decision}: how a call's entries and effects are collected, and what
 *       follows when a container or an app starts or ends
 *   <li>{@link io.weft.engine.nodes}: the nodes' joins, health, drains and loss
 *   <li>{@link io.weft.engine.bus}: the routes, shared data and locks of apps' event buses
 *   <li>{@link io.weft.engine.tenants}: each user's quotas, uploads, tokens and logs
 *   <li>{@link io.weft.engine.apps}: admitting, moving, updating and forgetting apps, and running
 *       the scheduler
 *   <li>{@link io.weft.engine.masters}: the calls of apps' masters
 *   <li>{@link io.weft.engine.query}: reports on the state, for the API and the pages
 * </ul>
 *
 * <p>{@link io.weft.engine.scenario} is no part of a ResourceManager: it tries a queue file on a
 * described workload.
 */
@NullMarked
package io.weft.engine;

import org.jspecify.annotations.NullMarked;
