/** The master that keeps services alive and rolls out their versions. */
@NullMarked
package io.weft.masters.service;

import org.jspecify.annotations.NullMarked;
