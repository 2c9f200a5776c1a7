/* A struct that the program had before it used foldgen. */
#ifndef PARTICLE_H
#define PARTICLE_H

struct particle {
    int id;
    double mass;
    double position[3];
    double velocity[3];
};

#endif
