struct own {
    int id;
    double mass;
};
